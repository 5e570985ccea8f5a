// Takes the steps that its arguments name. Each has one value, but `save` takes all that follow.
#include <winsock2.h>
// It needs that first.
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace {

template <class Function>
Function* function_of(const wchar_t* dll, const char* name) {
  return reinterpret_cast<Function*>(
      reinterpret_cast<void*>(GetProcAddress(LoadLibraryW(dll), name)));
}

int load_ptx(const std::filesystem::path& path, const std::string& extra) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf() << extra;
  function_of<int(unsigned)>(L"nvcuda.dll", "cuInit")(0);
  void* module = nullptr;
  return function_of<int(void**, const char*)>(L"nvcuda.dll", "cuModuleLoadData")(
      &module, text.str().c_str());
}

int listen_on(int port) {
  WSADATA data{};
  WSAStartup(MAKEWORD(2, 2), &data);
  const SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<u_short>(port))};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return bind(server, reinterpret_cast<sockaddr*>(&address), sizeof address) | listen(server, 1);
}

HANDLE start_child(std::wstring line, DWORD flags = 0) {
  STARTUPINFOW streams{.cb = sizeof streams};
  PROCESS_INFORMATION child{};
  CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, flags, nullptr, nullptr, &streams,
                 &child);
  return child.hProcess;
}

// As Visual Studio does, with nothing to stop at.
int debug(const wchar_t* line) {
  if (start_child(line, DEBUG_ONLY_THIS_PROCESS) == nullptr) return 1;
  for (DEBUG_EVENT event{}; WaitForDebugEvent(&event, INFINITE) != 0;) {
    ContinueDebugEvent(event.dwProcessId, event.dwThreadId, DBG_CONTINUE);
    if (event.dwDebugEventCode == EXIT_PROCESS_DEBUG_EVENT)
      return static_cast<int>(event.u.ExitProcess.dwExitCode);
  }
  return 1;
}

// As docs/windows.md has it.
int start_watch() {
  if (HMODULE probe = LoadLibraryW(_wgetenv(L"CUDA_INJECTION64_PATH")))
    GetProcAddress(probe, "jitprobe_watch")();
  return 0;
}

int copy_input(FILE* to) {
  for (int c = std::getchar(); c != EOF; c = std::getchar()) std::fputc(c, to);
  return std::fflush(to);
}

int mark_range(const wchar_t* name) {
  nvtxRangePushW(name);
  Sleep(50);
  nvtxRangePop();
  return 0;
}

// The driver's callbacks come between a program's own call and its look at the last error.
int check_last_error(const wchar_t* dll) {
  auto* const run = function_of<int()>(dll, "run_kernels");
  run();
  void* context = nullptr;
  auto* const retain = function_of<int(void**, int)>(L"nvcuda.dll", "cuDevicePrimaryCtxRetain");
  SetLastError(1234);
  retain(&context, 0);
  return GetLastError() == 1234 ? 0 : 1;
}

int take_step(const std::wstring& step, const wchar_t* value) {
  if (step == L"plugin") return function_of<int()>(value, "run_kernels")();
  if (step == L"ptx") return load_ptx(value, "");
  if (step == L"changing")
    return load_ptx(value, ".global .b8 t" + std::to_string(GetTickCount()) + ";");
  if (step == L"listen") return listen_on(_wtoi(value));
  if (step == L"old-runtime") return function_of<int()>(value, "run_as_old_runtime")();
  if (step == L"last-error") return check_last_error(value);
  if (step == L"child") return start_child(value) == nullptr ? 1 : 0;
  if (step == L"watch") return start_watch();
  if (step == L"debug") return debug(value);
  if (step == L"range") return mark_range(value);
  if (step == L"copy-input") return copy_input(value[0] == L'2' ? stderr : stdout);
  if (step == L"crash")
    RaiseException(std::wcstoul(value, nullptr, 0), EXCEPTION_NONCONTINUABLE, 0, nullptr);
  if (step == L"print") return std::printf("%ls\n", value) < 0 ? 1 : std::fflush(stdout);
  if (step == L"exit") ExitProcess(std::wcstoul(value, nullptr, 0));
  if (step != L"sleep") return -1;
  Sleep(std::wcstoul(value, nullptr, 0));
  return 0;
}

}  // namespace

int wmain(int count, wchar_t** words) {
  for (int at = 1; at + 1 < count; at += 2) {
    if (std::wstring_view(words[at]) == L"save") {
      std::ofstream file(std::filesystem::path(words[at + 1]), std::ios::binary);
      for (at += 2; at < count; ++at)
        file.write(reinterpret_cast<char*>(words[at]),
                   static_cast<std::streamsize>(2 * (std::wcslen(words[at]) + 1)));
    } else if (const int error = take_step(words[at], words[at + 1])) {
      std::printf("%ls gave error %d\n", words[at], error);
      return 1;
    }
  }
  return 0;
}
