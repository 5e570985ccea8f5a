#include "os/descriptor.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "support/error.h"

namespace jitprobe {

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error("cannot make a pipe: " + describe_errno(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<size_t>(count));
    } else if (errno == EAGAIN) {
      // The target shares stdout and stderr, and may have left them non-blocking.
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace jitprobe
