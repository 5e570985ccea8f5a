#include "probe/common/system.h"

#include <fcntl.h>

#include <cerrno>
#include <vector>

#include "cuda/cache/obstacle.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "os/windows/win32.h"
#include "probe/common/process_view.h"
#include "probe/common/windows/guarded.h"
#include "trace/loss_flag.h"

// It needs windows.h first.
#include <tlhelp32.h>

namespace jitprobe::probe {
namespace {

// Windows documents that a handle has only 32 bits that count.
HANDLE handle_of(const File& file) { return LongToHandle(file.descriptor()); }

int open_file(const char* path, int flags) {
  SetLastError(ERROR_NOT_ENOUGH_MEMORY);
  // With this access alone, Windows puts each write at the end, whoever else writes.
  const DWORD access = (flags & O_APPEND) != 0 ? FILE_APPEND_DATA : GENERIC_READ;
  HANDLE handle = INVALID_HANDLE_VALUE;
  unless_out_of_memory([&] {
    const std::wstring name = os::to_system_path(path);
    handle =
        CreateFileW(name.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    nullptr, (flags & O_CREAT) != 0 ? OPEN_ALWAYS : OPEN_EXISTING, 0, nullptr);
    errno = os::last_errno();
  });
  return HandleToLong(handle);
}

bool write_at_end(const File& file, std::string_view text) {
  DWORD count = 0;
  WriteFile(handle_of(file), text.data(), static_cast<DWORD>(text.size()), &count, nullptr);
  return count == text.size();
}

}  // namespace

void* map_pages(size_t size) {
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void unmap_pages(void* pages, size_t /*size*/) { VirtualFree(pages, 0, MEM_RELEASE); }

unsigned last_system_error() { return GetLastError(); }

void set_last_system_error(unsigned error) { SetLastError(error); }

File::File(const char* path, int flags) : descriptor_(open_file(path, flags)) {}

File::~File() {
  if (is_open()) CloseHandle(handle_of(*this));
}

size_t File::read_at(uint64_t offset, void* into, size_t size) const {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  DWORD count = 0;
  ReadFile(handle_of(*this), into, static_cast<DWORD>(size), &count, &place);
  return count;
}

// Page by page, since a read that meets a bad one gives nothing at all.
// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
size_t OwnMemory::read_at(uint64_t address, void* into, size_t size) const {
  constexpr size_t page_size = 4096;
  size_t done = 0;
  while (done < size) {
    const size_t piece = std::min(size - done, page_size - (address + done) % page_size);
    if (ReadProcessMemory(GetCurrentProcess(), reinterpret_cast<const void*>(address + done),
                          static_cast<char*>(into) + done, piece, nullptr) == 0)
      break;
    done += piece;
  }
  return done;
}

int own_pid() { return static_cast<int>(GetCurrentProcessId()); }

int parent_pid() {
  const os::Handle processes(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W process{.dwSize = sizeof process};
  for (BOOL has_next = Process32FirstW(processes.get(), &process); has_next != 0;
       has_next = Process32NextW(processes.get(), &process)) {
    if (process.th32ProcessID == GetCurrentProcessId())
      return static_cast<int>(process.th32ParentProcessID);
  }
  return 0;
}

int thread_id() { return static_cast<int>(GetCurrentThreadId()); }

Nanos time_of_own_start() {
  FILETIME created{};
  FILETIME unused{};
  FILETIME present{};
  GetSystemTimeAsFileTime(&present);
  if (GetProcessTimes(GetCurrentProcess(), &created, &unused, &unused, &unused) == 0)
    return os::now();
  return os::now() - std::max(os::since_1970(present) - os::since_1970(created), Nanos{});
}

void append_own_executable(Buffer& out) {
  unless_out_of_memory([&] { out.append(os::file_of_module(GetCurrentProcess(), nullptr)); });
}

// Nothing documented tells which.
void append_debugger(Buffer& out) {
  if (IsDebuggerPresent() != 0) out.append("a debugger");
}

// Each call makes a copy that is kept for good. The names are in capitals, as Windows ignores case.
char** own_environment() {
  char** slots = nullptr;
  unless_out_of_memory([&] {
    struct Copy {
      std::vector<std::string> entries = os::variables_of_process();
      std::vector<char*> slots;
    };
    auto copy = std::make_unique<Copy>();
    for (std::string& entry : copy->entries) copy->slots.push_back(entry.data());
    copy->slots.push_back(nullptr);
    slots = copy.release()->slots.data();
  });
  return slots;
}

int find_cache(char** environment, Buffer& folder, Buffer& obstacle) {
  const bool is_chosen = find_variable(environment, variable::cache_path) != nullptr;
  const std::string_view base =
      value_of(environment, is_chosen ? variable::cache_path : variable::app_data);
  if (!base.starts_with('/') && !base.starts_with('\\') && !after(base, 1).starts_with(':'))
    return 0;
  int error = 0;
  unless_out_of_memory([&] {
    const std::string path = std::string(base) + (is_chosen ? "" : cache::below_app_data);
    folder.append(os::from_system_path(os::to_system_path(path)));
    error = cache::find_obstacle(folder.view(), obstacle);
  });
  return error;
}

void append_programs_path(Buffer& out, const char* path) {
  unless_out_of_memory([&] { out.append(os::from_system_path(os::to_utf16(path, CP_ACP))); });
}

bool is_plain_file(const char* path) {
  const std::string_view name = path;
  return !name.starts_with("//./") &&
         GetFileType(handle_of(File(path, O_RDONLY))) == FILE_TYPE_DISK;
}

void append_full_path(Buffer& out, const char* name, const File& /*file*/) {
  unless_out_of_memory([&] { out.append(os::from_system_path(os::to_system_path(name))); });
}

Appended append_records(const char* path, std::string_view lines,
                        std::atomic<bool>& /*stays_full*/) {
  const File file(path, O_APPEND);
  if (!file.is_open()) return errno == ENOENT ? Appended::file_is_gone : Appended::lost;
  return write_at_end(file, lines) ? Appended::written : Appended::lost;
}

void flag_loss(const char* path) {
  unless_out_of_memory([path] { trace::set_loss_flag(path, true); });
}

void append_line_to(const char* path, std::string_view line) {
  if (const File file(path, O_APPEND | O_CREAT); file.is_open()) write_at_end(file, line);
}

}  // namespace jitprobe::probe
