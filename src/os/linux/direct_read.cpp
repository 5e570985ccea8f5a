#include "os/direct_read.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <vector>

#include "os/clock.h"
#include "os/descriptor.h"
#include "os/files.h"

namespace jitprobe::os {

std::optional<TimedRead> time_direct_read(const std::string& path, TimedRead limits) {
  constexpr size_t alignment = size_t{64} << 10U;
  constexpr size_t largest_piece = size_t{8} << 20U;
  constexpr int flags = O_RDONLY | O_DIRECT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
  if (!is_regular_file(path)) return std::nullopt;
  Descriptor file(open(path.c_str(), flags | O_NOATIME));
  // Only its owner may read a file without a change to its access time.
  if (!file.is_open() && errno == EPERM) file = Descriptor(open(path.c_str(), flags));
  if (!file.is_open()) return std::nullopt;

  // The buffer is filled with zeros here, so that its page faults are not timed.
  std::vector<char> storage(largest_piece + alignment);
  void* buffer = storage.data();
  size_t room = storage.size();
  std::align(alignment, largest_piece, buffer, room);

  TimedRead done;
  const Nanos start = now();
  // The pieces start small, so that a slow disk does not overrun the time by much.
  for (size_t piece = size_t{1} << 20U; done.bytes < limits.bytes && done.time < limits.time;
       piece = std::min<uint64_t>({done.bytes, largest_piece, limits.bytes - done.bytes})) {
    const ssize_t count = read(file.get(), buffer, piece);
    if (count <= 0) break;
    done = {done.bytes + static_cast<uint64_t>(count), now() - start};
    if (static_cast<size_t>(count) < piece) break;
  }
  return done.bytes == 0 ? std::nullopt : std::optional(done);
}

}  // namespace jitprobe::os
