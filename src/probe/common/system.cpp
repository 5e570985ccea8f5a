#include "probe/common/system.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <ctime>

#include "support/views.h"

namespace jitprobe::probe {

File::File(const char* path, int flags)
    : descriptor_(static_cast<int>(
          syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666))) {}

File::~File() {
  if (is_open()) syscall(SYS_close, descriptor_);
}

size_t File::read_at(uint64_t offset, void* into, size_t size) const {
  const long count = syscall(SYS_pread64, descriptor_, into, size, offset);
  return count < 0 ? 0 : static_cast<size_t>(count);
}

void File::read_all(Buffer& out) const {
  constexpr size_t chunk = 4096;
  while (char* room = out.reserve(chunk)) {
    const long count = syscall(SYS_read, descriptor_, room, chunk);
    if (count <= 0) return;
    out.resize(out.view().size() + static_cast<size_t>(count));
  }
}

int thread_id() { return static_cast<int>(syscall(SYS_gettid)); }

uintptr_t page_of(uintptr_t address) { return address & -getauxval(AT_PAGESZ); }

bool write_read_only(uintptr_t* place, uintptr_t value, int access) {
  const uintptr_t page = page_of(reinterpret_cast<uintptr_t>(place));
  if (syscall(SYS_mprotect, page, 1, access | PROT_WRITE) != 0) return false;
  *place = value;
  syscall(SYS_mprotect, page, 1, access);
  return true;
}

void append_link_target(Buffer& out, const char* link) {
  const size_t start = out.view().size();
  for (const long room_size : {256L, long{PATH_MAX}}) {
    char* room = out.reserve(static_cast<size_t>(room_size));
    if (room == nullptr) return;
    const long count = syscall(SYS_readlinkat, AT_FDCWD, link, room, room_size);
    if (count < 0) return;
    out.resize(start + static_cast<size_t>(count));
    if (count < room_size) return;
    out.resize(start);
  }
}

void append_full_path(Buffer& out, const char* name, const File& file) {
  const size_t start = out.view().size();
  if (file.is_open()) {
    Buffer link;
    link.append("/proc/self/fd/");
    append_number(link, file.descriptor());
    append_link_target(out, link.c_str());
    if (base_name(after(out.view(), start)).starts_with(base_name(name))) return;
    out.resize(start);
  }
  if (name[0] != '/') {
    append_link_target(out, "/proc/self/cwd");
    out.append("/");
  }
  out.append(name);
}

char** find_variable(char** environment, std::string_view name) {
  for (char** slot = environment; slot != nullptr && *slot != nullptr; ++slot) {
    std::string_view entry = *slot;
    if (consume(entry, name) && consume(entry, "=")) return slot;
  }
  return nullptr;
}

std::string_view value_of(char** environment, std::string_view name) {
  char** slot = find_variable(environment, name);
  return slot == nullptr ? std::string_view() : after(*slot, name.size() + 1);
}

bool write_whole(const File& file, std::string_view line) {
  return syscall(SYS_write, file.descriptor(), line.data(), line.size()) ==
         static_cast<long>(line.size());
}

// Another writer may fill the file to RLIMIT_FSIZE at any moment, and the SIGXFSZ that this write
// then raises would kill the target.
bool write_without_signal(const File& file, std::string_view line) {
  constexpr uint64_t size_signal = uint64_t{1} << (SIGXFSZ - 1U);
  uint64_t mask = 0;
  uint64_t pending = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &size_signal, &mask, sizeof mask);
  syscall(SYS_rt_sigpending, &pending, sizeof pending);
  errno = 0;
  const bool written = write_whole(file, line);
  if (errno == EFBIG && (pending & size_signal) == 0) {
    const timespec no_wait{};
    syscall(SYS_rt_sigtimedwait, &size_signal, nullptr, &no_wait, sizeof size_signal);
  }
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  return written;
}

void append_line_to(const char* path, std::string_view line) {
  const File file(path, O_WRONLY | O_APPEND | O_CREAT);
  if (file.is_open()) write_without_signal(file, line);
}

}  // namespace jitprobe::probe
