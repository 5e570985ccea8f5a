#include "probe/common/sink.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>

#include "probe/common/system.h"
#include "support/variables.h"
#include "trace/loss_flag.h"

namespace jitprobe::probe {
namespace {

using Path = std::array<char, PATH_MAX>;

Path trace_path{};
Path executable{};
trace::Source own_source{};
std::atomic<int> announced_pid{0};
std::atomic<uint64_t> last_span_id{0};
std::atomic<bool> trace_removed{false};

void store(Path& path, std::string_view text) {
  std::copy_n(text.begin(), std::min(text.size(), path.size() - 1), path.begin());
}

// Writing past RLIMIT_FSIZE raises SIGXFSZ, which would kill the target.
bool within_size_limit(const File& file, size_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return true;
  constexpr rlim_t room_for_other_writers = 1 << 20;
  const auto end = static_cast<rlim_t>(syscall(SYS_lseek, file.descriptor(), 0, SEEK_END));
  return end + size + room_for_other_writers <= limit.rlim_cur;
}

void announce(int pid, int parent, bool forked) {
  Buffer line;
  trace::encode(line, trace::Process{now(), pid, own_source, parent, forked, executable_path(),
                                     read_clock(CLOCK_REALTIME)});
  append_to_trace(line);
}

}  // namespace

bool start_recording(trace::Source source, char** environment) {
  const std::string_view path = value_of(environment, variable::trace_file);
  if (path.empty()) return false;
  store(trace_path, path);
  Buffer own_path;
  append_link_target(own_path, "/proc/self/exe");
  store(executable, own_path.view());
  own_source = source;
  announced_pid = getpid();
  announce(announced_pid, getppid(), false);
  return !trace_removed;
}

int recording_pid() {
  const int pid = getpid();
  const int previous = announced_pid.exchange(pid);
  if (previous != pid) announce(pid, previous, true);
  return pid;
}

std::string_view executable_path() { return executable.data(); }

trace::Source recording_source() { return own_source; }

uint64_t next_span_id() { return ++last_span_id; }

void append_to_trace(const Buffer& line) {
  if (trace_removed) return;
  const File file(trace_path.data(), O_WRONLY | O_APPEND);
  if (!file.is_open() && errno == ENOENT) {
    trace_removed = true;
    return;
  }
  const size_t size = line.view().size();
  if (file.is_open() && !line.failed() && within_size_limit(file, size) &&
      syscall(SYS_write, file.descriptor(), line.c_str(), size) == static_cast<long>(size)) {
    return;
  }
  trace::raise_loss_flag(trace_path.data());
}

void emit_own_work(Nanos start) {
  emit(trace::Span{.time = start,
                   .thread = thread_id(),
                   .activity = trace::Activity::probe,
                   .outcome = {.end = now()}});
}

}  // namespace jitprobe::probe
