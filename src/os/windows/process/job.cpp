#include "os/windows/process/job.h"

#include <algorithm>
#include <array>
#include <set>

#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/descriptor.h"
#include "os/process/spawn.h"
#include "os/windows/win32.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

// It needs windows.h first.
#include <psapi.h>

namespace jitprobe::os {
namespace {

// Windows wants the names in order.
std::wstring environment_block(const Environment& environment) {
  std::vector<std::string> entries = environment.entries();
  std::ranges::sort(entries, {},
                    [](const std::string& entry) { return entry.substr(0, entry.find('=', 1)); });
  std::wstring block;
  for (const std::string& entry : entries) block += to_utf16(entry) + L'\0';
  return block + L'\0';
}

HANDLE inheritable(int descriptor) {
  SetHandleInformation(handle_of(descriptor), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  return handle_of(descriptor);
}

std::vector<ULONG_PTR> processes_in(HANDLE job) {
  struct {
    DWORD assigned;
    DWORD listed;
    std::array<ULONG_PTR, 1024> ids;
  } list{};
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, &list, sizeof list, nullptr);
  return {list.ids.begin(), list.ids.begin() + list.listed};
}

}  // namespace

struct Job::Handles {
  Handle job{CreateJobObjectW(nullptr, nullptr)};
  Handle program;
  std::set<std::pair<ULONG_PTR, HMODULE>> named_modules;
};

Job::Job(const CommandLine& command, const Environment& environment, const JobOptions& options)
    : handles_(std::make_unique<Handles>()), is_unattended_(options.is_unattended) {
  const auto failure = [&command] {
    const std::string reason =
        GetLastError() == ERROR_BAD_EXE_FORMAT ? "it is no Windows program" : describe_last_error();
    return SpawnError(format("cannot run {}: {}", command.program, reason),
                      exit_code::not_executable);
  };
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      is_unattended_
          ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
          : 0;
  // Otherwise a program that starts a child outside its job would fail.
  limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  if (SetInformationJobObject(handles_->job.get(), JobObjectExtendedLimitInformation, &limits,
                              sizeof limits) == 0)
    throw failure();
  // The program inherits this. A dialog about a missing DLL or a crash would look like a hang.
  const UINT own_mode = GetErrorMode();
  if (is_unattended_) SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);

  const Descriptor no_input = open_for_reading("NUL");
  const auto [output, errors] =
      options.output.value_or(std::array{standard_output, standard_error});
  STARTUPINFOW streams{.cb = sizeof streams,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = inheritable(is_unattended_ ? no_input.get() : standard_input),
                       .hStdOutput = inheritable(output),
                       .hStdError = inheritable(errors)};
  std::wstring line = to_utf16(command.line);
  std::wstring variables = environment_block(environment);
  PROCESS_INFORMATION started{};
  start_time_ = now();
  // Suspended, so that it cannot start a child before it is in the job.
  if (CreateProcessW(to_system_path(command.program).c_str(), line.data(), nullptr, nullptr, TRUE,
                     CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, variables.data(), nullptr,
                     &streams, &started) == 0)
    throw failure();
  handles_->program.reset(started.hProcess);
  const Handle thread(started.hThread);
  if (AssignProcessToJobObject(handles_->job.get(), started.hProcess) == 0) {
    TerminateProcess(started.hProcess, 1);
    throw failure();
  }
  SetErrorMode(own_mode);
  pid_ = static_cast<int>(started.dwProcessId);
  ResumeThread(thread.get());
}

Job::~Job() {
  if (is_unattended_) kill();
}

void Job::kill() {
  constexpr DWORD patience_ms = 5000;
  std::vector<Handle> processes;
  for (const ULONG_PTR id : processes_in(handles_->job.get()))
    processes.emplace_back(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(id)));
  TerminateJobObject(handles_->job.get(), 1);
  for (const Handle& process : processes) WaitForSingleObject(process.get(), patience_ms);
}

std::optional<uint32_t> Job::wait(Nanos limit) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  if (WaitForSingleObject(handles_->program.get(), static_cast<DWORD>(milliseconds)) !=
      WAIT_OBJECT_0)
    return std::nullopt;
  DWORD code = 0;
  GetExitCodeProcess(handles_->program.get(), &code);
  return code;
}

std::vector<int> Job::running_pids() const {
  return transformed(processes_in(handles_->job.get()),
                     [](ULONG_PTR id) { return static_cast<int>(id); });
}

std::vector<LoadedModule> Job::take_new_modules() {
  std::vector<LoadedModule> found;
  std::vector<HMODULE> modules(4096);
  for (const ULONG_PTR id : processes_in(handles_->job.get())) {
    const Handle process(
        OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, static_cast<DWORD>(id)));
    DWORD bytes = 0;
    // It fails while a process is starting or ending.
    if (!process ||
        EnumProcessModules(process.get(), modules.data(),
                           static_cast<DWORD>(modules.size() * sizeof(void*)), &bytes) == 0)
      continue;
    for (size_t index = 0; index < std::min(bytes / sizeof(void*), modules.size()); ++index) {
      if (handles_->named_modules.contains({id, modules[index]})) continue;
      std::string path = file_of_module(process.get(), modules[index]);
      if (path.empty()) break;
      handles_->named_modules.insert({id, modules[index]});
      found.push_back({static_cast<int>(id), std::move(path)});
    }
  }
  return found;
}

}  // namespace jitprobe::os
