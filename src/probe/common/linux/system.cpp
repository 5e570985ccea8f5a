#include "probe/common/system.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "cuda/cache/obstacle.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

// Zero for none.
uint64_t limit_of(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? 0 : limit.rlim_cur;
}

}  // namespace

void* map_pages(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void unmap_pages(void* pages, size_t size) { munmap(pages, size); }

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

size_t OwnMemory::read_at(uint64_t address, void* into, size_t size) const {
  if (!file_) file_.emplace("/proc/self/mem", O_RDONLY);
  return file_->read_at(address, into, size);
}

int own_pid() { return getpid(); }

int parent_pid() { return getppid(); }

Nanos time_of_own_start() { return os::now(); }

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

void append_own_executable(Buffer& out) { append_link_target(out, "/proc/self/exe"); }

void append_debugger(Buffer& out) {
  Buffer status;
  File("/proc/self/status", O_RDONLY).read_all(status);
  constexpr std::string_view label = "\nTracerPid:\t";
  std::string_view rest = after(after(status.view(), status.view().find(label)), label.size());
  const int tracer = consume_number<int>(rest).value_or(0);
  if (tracer == 0) return;
  Buffer link;
  link.append("/proc/");
  append_number(link, tracer);
  link.append("/exe");
  append_link_target(out, link.c_str());
  if (out.view().empty()) out.append("an unknown tracer");
}

char** own_environment() { return environ; }

int find_cache(char** environment, Buffer& folder, Buffer& obstacle) {
  const bool chosen = find_variable(environment, variable::cache_path) != nullptr;
  cache::append_folder(
      folder, chosen ? std::optional(value_of(environment, variable::cache_path)) : std::nullopt,
      value_of(environment, variable::home));
  return folder.view().empty() ? 0 : cache::find_obstacle(folder.view(), obstacle);
}

void append_programs_path(Buffer& out, const char* path) { out.append(path); }

bool is_plain_file(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

void allow_sampler(long pid) { syscall(SYS_prctl, PR_SET_PTRACER, pid, 0, 0, 0); }

uint64_t address_limit() { return limit_of(RLIMIT_AS); }

uint64_t memlock_limit() { return limit_of(RLIMIT_MEMLOCK); }

}  // namespace jitprobe::probe
