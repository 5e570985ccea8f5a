#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "probe/common/system.h"
#include "trace/loss_flag.h"
#include "trace/spool_files.h"

namespace jitprobe::probe {
namespace {

uint64_t size_of(const File& file) {
  return static_cast<uint64_t>(syscall(SYS_lseek, file.descriptor(), 0, SEEK_END));
}

}  // namespace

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

Appended append_records(const char* path, std::string_view lines, std::atomic<bool>& stays_full) {
  constexpr timespec pause{0, 1'000'000};
  const auto outcome = [](bool is_written) {
    return is_written ? Appended::written : Appended::lost;
  };
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  for (int pauses_left = 500;; --pauses_left) {
    const File file(path, O_WRONLY | O_APPEND);
    if (!file.is_open()) return errno == ENOENT ? Appended::file_is_gone : Appended::lost;
    if (limit.rlim_cur == RLIM_INFINITY) return outcome(write_whole(file, lines));

    const uint64_t size = size_of(file);
    // The margin is for other writers, since a line that reaches the limit is cut.
    const rlim_t margin = std::min<rlim_t>(limit.rlim_cur / 4, trace::spool_rotation_size);
    if (size + lines.size() + margin <= limit.rlim_cur)
      return outcome(write_without_signal(file, lines));
    // jitprobe is about to put an empty file in its place, unless this is a trace of `jitprobe
    // env`.
    if (pauses_left == 0) stays_full = true;
    if (size < trace::spool_rotation_size || stays_full) return Appended::lost;
    syscall(SYS_nanosleep, &pause, nullptr);
  }
}

void flag_loss(const char* path) { trace::set_loss_flag(path, true); }

bool append_item(const char* path, const Buffer& item, uint64_t largest) {
  const File list(path, O_WRONLY | O_APPEND);
  if (!list.is_open()) return errno == EMFILE;  // That may pass.
  return size_of(list) < largest &&
         write_without_signal(list, {item.c_str(), item.view().size() + 1});
}

}  // namespace jitprobe::probe
