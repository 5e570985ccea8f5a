#include "os/terminal/output_stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

constexpr size_t piece_size = size_t{256} * 1024;

// Whether it is closed, read-only or /dev/full. It is then not relayed, so that the target meets
// the same error as it would alone.
bool refuses_output(int descriptor, const struct stat& status) {
  // jitprobe fills the place of a closed standard stream with a descriptor that closes on exec.
  const bool is_closed = descriptor <= STDERR_FILENO && fcntl(descriptor, F_GETFD) != 0;
  return is_closed || (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ||
         (S_ISCHR(status.st_mode) && isatty(descriptor) == 0 && write(descriptor, "", 0) < 0);
}

}  // namespace

OutputStream::OutputStream(int destination, std::vector<int> replaces, const Pattern& pattern)
    : destination_(destination), replaces_(std::move(replaces)), matcher_(pattern) {
  struct stat status {};
  if (fstat(destination, &status) != 0 || refuses_output(destination, status)) return;
  if (S_ISREG(status.st_mode)) {
    source_ =
        Descriptor(open(format("/proc/self/fd/{}", destination).c_str(), O_RDONLY | O_CLOEXEC));
    const bool appends = (fcntl(destination, F_GETFL) & O_APPEND) != 0;
    const off_t start = appends ? status.st_size : lseek(destination, 0, SEEK_CUR);
    // What a file holds beyond that place would be taken for the target's output.
    is_file_ = start >= status.st_size && lseek(source_.get(), start, SEEK_SET) == start;
    if (is_file_) return;
  }
  if (isatty(destination) == 1) {
    terminal_.emplace(destination, source_, target_end_);
  } else {
    Pipe pipe = make_pipe();
    fcntl(pipe.read_end.get(), F_SETPIPE_SZ, 4 * piece_size);
    source_ = std::move(pipe.read_end);
    target_end_ = std::move(pipe.write_end);
  }
  fcntl(source_.get(), F_SETFL, O_NONBLOCK);
}

void OutputStream::redirect() const {
  if (!target_end_.is_open()) return;
  for (const int descriptor : replaces_) dup2(target_end_.get(), descriptor);
}

bool OutputStream::follow_file() {
  const ssize_t count = has_matched ? 0 : read(source_.get(), buffer_.data(), buffer_.size());
  if (count > 0) has_matched = matcher_.feed(first(buffer_, static_cast<size_t>(count)));
  return count > 0;
}

void OutputStream::pass_on(std::string_view bytes) {
  const int error = write_all(destination_, bytes);
  if (error == 0) return;
  // Closing this end gives the target the SIGPIPE that it would have had, or else at least an
  // error.
  source_.reset();
  if (error != EPIPE) write_error = error;
}

bool OutputStream::advance() {
  if (!source_.is_open()) return false;
  buffer_.resize(piece_size);
  if (is_file_) return follow_file();
  if (has_matched && can_splice_ && !terminal_) {
    if (splice(source_.get(), nullptr, destination_, nullptr, 4 * piece_size, SPLICE_F_NONBLOCK) >
        0)
      return true;
    // Whatever else kept it from working, reading and writing will meet too.
    can_splice_ = errno != EINVAL;
  }
  const ssize_t count = read(source_.get(), buffer_.data(), buffer_.size());
  const bool has_ended = count == 0 || (count < 0 && errno != EAGAIN);
  const std::string_view bytes = first(buffer_, static_cast<size_t>(std::max<ssize_t>(count, 0)));
  // The terminal's modes are copied first, so that they apply to a key typed in answer to this.
  if (terminal_) terminal_->synchronise();
  pass_on(terminal_ ? terminal_->as_written(bytes) : bytes);
  if (!has_matched && count > 0) has_matched = matcher_.feed(bytes);
  if (has_ended) {
    end_line();
    source_.reset();
  }
  return count > 0;
}

}  // namespace jitprobe::os
