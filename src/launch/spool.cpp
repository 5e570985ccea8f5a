#include "launch/spool.h"

#include <fcntl.h>

#include <array>
#include <random>

#include "support/error.h"
#include "support/text.h"
#include "trace/loss_flag.h"

namespace jitprobe::launch {
namespace {

// A server that loads modules for weeks must not fill the disk.
constexpr uint64_t max_size = uint64_t{256} << 20U;

}  // namespace

Spool::Spool() {
  std::random_device random;
  path_ =
      format("{}/{:08x}{:08x}{:08x}{:08x}", folder_.path(), random(), random(), random(), random());
  file_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  // A server may change its user before it touches CUDA. Others cannot list or guess the name.
  if (!file_.is_open() || fchmod(file_.get(), 0622) != 0 ||
      chmod(folder_.path().c_str(), 0711) != 0) {
    throw Error(format("cannot create {}: {}", path_, describe_errno(errno)));
  }
}

std::string Spool::read_lines() {
  std::string lines = std::exchange(partial_line_, "");
  std::array<char, 16384> chunk{};
  for (ssize_t count = 0;
       size_ < max_size && (count = read(file_.get(), chunk.data(), chunk.size())) > 0;) {
    lines.append(chunk.data(), static_cast<size_t>(count));
    size_ += static_cast<uint64_t>(count);
    if (size_ >= max_size) unlink(path_.c_str());
  }
  const size_t whole = lines.rfind('\n') + 1;
  partial_line_ = lines.substr(whole);
  lines.resize(whole);
  return lines;
}

bool Spool::has_lost_records() const {
  struct stat status {};
  return fstat(file_.get(), &status) != 0 || trace::has_loss_flag(status) || status.st_nlink == 0;
}

}  // namespace jitprobe::launch
