#include "probe/loader/libc/shared_memory.h"

#include <sys/statfs.h>

#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

// glibc has one function under both the plain name and that with "64".
LibcFunction<int(int, off_t)> libc_ftruncate;
LibcFunction<int(int, off_t, off_t)> libc_posix_fallocate;
LibcFunction<int(int, int, off_t, off_t)> libc_fallocate;

[[gnu::noinline]] void check_room(int descriptor, off_t size) {
  constexpr off_t smallest_checked = off_t{256} * 1024;
  constexpr int most_recorded = 16;
  static std::atomic<int> recorded{0};
  if (size < smallest_checked) return;
  Buffer link;
  link.append("/proc/self/fd/");
  append_number(link, descriptor);
  Buffer path;
  append_link_target(path, link.c_str());
  struct statfs room {};
  if (!path.view().starts_with("/dev/shm/") || fstatfs(descriptor, &room) != 0) return;
  const auto block = static_cast<uint64_t>(room.f_bsize);
  const trace::SharedMemoryRequest request{.time = os::now(),
                                           .bytes = static_cast<uint64_t>(size),
                                           .free_bytes = room.f_bavail * block,
                                           .total_bytes = room.f_blocks * block};
  if (request.total_bytes != 0 && request.bytes > request.free_bytes / 2 &&
      take_one(recorded, most_recorded))
    emit(request);
}

int ftruncate_wrapper(int descriptor, off_t size) {
  check_room(descriptor, size);
  return libc_ftruncate.real()(descriptor, size);
}

int posix_fallocate_wrapper(int descriptor, off_t offset, off_t size) {
  check_room(descriptor, size);
  return libc_posix_fallocate.real()(descriptor, offset, size);
}

int fallocate_wrapper(int descriptor, int mode, off_t offset, off_t size) {
  if (mode == 0) check_room(descriptor, size);
  return libc_fallocate.real()(descriptor, mode, offset, size);
}

}  // namespace

uintptr_t wrap_sizing_call(std::string_view symbol, uintptr_t function) {
  if (symbol.ends_with("64")) symbol.remove_suffix(2);
  if (symbol == "ftruncate") return libc_ftruncate.wrap(function, ftruncate_wrapper);
  if (symbol == "fallocate") return libc_fallocate.wrap(function, fallocate_wrapper);
  if (symbol == "posix_fallocate")
    return libc_posix_fallocate.wrap(function, posix_fallocate_wrapper);
  return function;
}

}  // namespace jitprobe::probe
