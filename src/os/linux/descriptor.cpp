#include "os/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "support/error.h"

namespace jitprobe::os {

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

void Descriptor::reset() {
  if (is_open()) close(std::exchange(number_, -1));
}

Descriptor open_for_reading(const std::string& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Descriptor open_for_writing(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
}

Descriptor open_for_appending(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

Descriptor create_for_writing(const std::string& path, unsigned permissions) {
  // O_EXCL also refuses a link that someone has put there.
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
}

Descriptor create_for_reading(const std::string& path, unsigned permissions) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // Unlike open, this is not subject to the umask.
  return file.is_open() && fchmod(file.get(), permissions) == 0 ? std::move(file) : Descriptor();
}

Descriptor duplicate(int descriptor) { return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

Descriptor open_and_lock(const std::string& path) {
  Descriptor file = open_for_reading(path);
  return flock(file.get(), LOCK_EX) == 0 ? std::move(file) : Descriptor();
}

bool is_locked(int descriptor) {
  if (flock(descriptor, LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(descriptor, LOCK_UN);
  return false;
}

void close_on_exec(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

bool make_empty(int descriptor) { return ftruncate(descriptor, 0) == 0; }

std::optional<size_t> read_into(std::string& text, int descriptor, size_t most) {
  const size_t start = text.size();
  text.resize(start + most);
  const ssize_t count = read(descriptor, text.data() + start, most);
  text.resize(start + static_cast<size_t>(std::max<ssize_t>(count, 0)));
  return count < 0 ? std::nullopt : std::optional(text.size() - start);
}

std::vector<bool> wait_until_readable(std::span<const int> descriptors, Nanos limit) {
  std::vector<pollfd> polled;
  for (const int descriptor : descriptors) polled.push_back({descriptor, POLLIN, 0});
  poll(polled.data(), polled.size(),
       static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(limit).count()));
  std::vector<bool> readable(polled.size());
  for (size_t index = 0; index < polled.size(); ++index)
    readable[index] = polled[index].revents != 0;
  return readable;
}

}  // namespace jitprobe::os
