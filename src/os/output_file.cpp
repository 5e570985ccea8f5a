#include "os/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "os/files.h"
#include "support/error.h"

namespace jitprobe::os {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") {
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    created_ = access(path_.c_str(), F_OK) != 0;
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  }
  if (!file_.is_open()) error_ = errno;
  check();
}

OutputFile::~OutputFile() {
  if (created_ && !written_) unlink(path_.c_str());
}

void OutputFile::write(std::string_view text) {
  // Below /dev are the names of open descriptors, whose files hold the target's output too.
  const bool replace = !written_ && path_ != "-" && !path_.starts_with("/dev/std") &&
                       !path_.starts_with("/dev/fd/") && is_regular_file(path_);
  if (replace && ftruncate(file_.get(), 0) != 0) error_ = errno;
  written_ = true;
  if (error_ == 0) error_ = write_all(file_.get(), text);
}

void OutputFile::check() const {
  if (error_ != 0) {
    throw Error("cannot write " + (path_ == "-" ? "to stdout" : path_) + ": " +
                describe_errno(error_));
  }
}

}  // namespace jitprobe::os
