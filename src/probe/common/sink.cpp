#include "probe/common/sink.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>

#include "cuda/variables/names.h"
#include "os/clock.h"
#include "probe/common/debug_log.h"
#include "probe/common/system.h"
#include "trace/loss_flag.h"
#include "trace/process_key.h"
#include "trace/spool_files.h"

namespace jitprobe::probe {
namespace {

using Path = std::array<char, PATH_MAX>;

struct TraceFile {
  Path path;
  std::atomic<bool> is_in_use;
  std::atomic<bool> stays_full;
};

std::array<TraceFile, variable::trace_files.size()> traces{};
Path executable{};
trace::Source own_source{};
uint64_t home_namespace = 0;
long sampler_pid = 0;
std::atomic<int> announcing_pid{0};
std::atomic<int> announced_pid{0};
std::atomic<int> own_key{0};
std::atomic<uint64_t> last_span_id{0};
std::atomic<uint64_t> writes{0};

// Records held back by `emit_later`. A thread that finds them locked writes its own directly.
struct {
  std::atomic<bool> is_taken;
  std::atomic<size_t> size;
  std::array<char, 16384> lines;
} waiting{};

void store(Path& path, std::string_view text) {
  std::copy_n(text.begin(), std::min(text.size(), path.size() - 1), path.begin());
}

// Returns false if the line is lost.
bool append(TraceFile& trace, std::string_view line, rlim_t size_limit) {
  constexpr timespec pause{0, 1'000'000};
  for (int pauses_left = 500;; --pauses_left) {
    const File file(trace.path.data(), O_WRONLY | O_APPEND);
    if (!file.is_open() && errno == ENOENT) {
      debug_log({"stops recording, since ", trace.path.data(), " is gone"});
      trace.is_in_use = false;
    }
    if (!file.is_open()) return !trace.is_in_use;
    if (size_limit == RLIM_INFINITY) return write_whole(file, line);

    const auto size = static_cast<rlim_t>(syscall(SYS_lseek, file.descriptor(), 0, SEEK_END));
    // The margin is for other writers, since a line that reaches the limit is cut.
    const rlim_t margin = std::min<rlim_t>(size_limit / 4, trace::spool_rotation_size);
    if (size + line.size() + margin <= size_limit) return write_without_signal(file, line);
    // jitprobe is about to put an empty file in its place, unless this is a trace of `jitprobe
    // env`.
    if (pauses_left == 0) trace.stays_full = true;
    if (size < trace::spool_rotation_size || trace.stays_full) return false;
    syscall(SYS_nanosleep, &pause, nullptr);
  }
}

// `forked_from` is 0 after an exec.
void announce(int pid, int forked_from) {
  waiting.size = 0;  // Records that were waiting at a fork are written by the parent.
  waiting.is_taken = false;
  const uint64_t space = os::pid_namespace_of();
  const int key = own_key = trace::process_key(pid, space, home_namespace);
  const int parent =
      forked_from != 0 ? forked_from : trace::process_key(getppid(), space, home_namespace);
  if (sampler_pid != 0 && key == pid) syscall(SYS_prctl, PR_SET_PTRACER, sampler_pid, 0, 0, 0);
  Buffer line;
  trace::encode(line, trace::Process{os::now(), key, own_source, parent, forked_from != 0,
                                     executable_path(), os::read_clock(CLOCK_REALTIME),
                                     key == pid ? 0 : pid, key == pid ? 0 : space});
  append_to_trace(line);
  announced_pid = pid;
}

bool is_recording() {
  return std::ranges::any_of(traces, [](const TraceFile& trace) { return trace.is_in_use.load(); });
}

// Empty `lines` stand for a record that could not be made.
void write_lines(std::string_view lines) {
  if (!is_recording()) return;
  ++writes;
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  for (TraceFile& trace : traces) {
    if (!trace.is_in_use || (!lines.empty() && append(trace, lines, limit.rlim_cur))) continue;
    debug_log({"lost a record for ", trace.path.data()});
    trace::set_loss_flag(trace.path.data(), true);
  }
}

}  // namespace

bool start_recording(trace::Source source, char** environment) {
  for (size_t index = 0; index < traces.size(); ++index) {
    const std::string_view path = value_of(environment, variable::trace_files[index]);
    store(traces[index].path, path);
    traces[index].is_in_use = !path.empty();
  }
  home_namespace =
      parse_number<uint64_t>(value_of(environment, variable::pid_namespace)).value_or(0);
  // A later source would overrule the tracer that the program has named by then.
  if (source == trace::Source::loader)
    sampler_pid = parse_number<long>(value_of(environment, variable::sampler_pid)).value_or(0);
  Buffer own_path;
  append_link_target(own_path, "/proc/self/exe");
  store(executable, own_path.view());
  own_source = source;
  start_debug_log(environment);
  constexpr auto sources = trace::names_of(trace::Source{});
  debug_log({std::ranges::find(sources, source, &trace::Named<trace::Source>::value)->name,
             " source starts in ", executable_path(), ", recording to ",
             is_recording() ? traces[0].path.data() : "nothing"});
  may_share_buffers = source == trace::Source::loader;
  announce(getpid(), 0);
  return is_recording();
}

int recording_pid() {
  const int pid = getpid();
  if (announced_pid == pid) return own_key;
  // After a fork. One thread announces it; any other that comes here meanwhile needs the key too.
  if (announcing_pid.exchange(pid) == pid) return unannounced_pid();
  announce(pid, own_key);
  return own_key;
}

int unannounced_pid() {
  const int pid = getpid();
  return announced_pid == pid ? own_key.load()
                              : trace::process_key(pid, os::pid_namespace_of(), home_namespace);
}

std::string_view executable_path() { return executable.data(); }

trace::Source recording_source() { return own_source; }

uint64_t next_span_id() { return ++last_span_id; }

void write_waiting_records() {
  if (waiting.size == 0 || announced_pid != getpid() || waiting.is_taken.exchange(true)) return;
  if (const size_t size = waiting.size.exchange(0)) write_lines({waiting.lines.data(), size});
  waiting.is_taken = false;
}

void append_to_trace(const Buffer& line) {
  write_waiting_records();
  write_lines(line.failed() ? "" : line.view());
}

void append_to_trace_later(const Buffer& line) {
  if (may_share_buffers && !line.failed() && !waiting.is_taken.exchange(true)) {
    const bool fits = waiting.size + line.view().size() <= waiting.lines.size();
    if (fits) {
      std::ranges::copy(line.view(), waiting.lines.begin() + waiting.size);
      waiting.size += line.view().size();
    }
    waiting.is_taken = false;
    if (fits) return;
  }
  append_to_trace(line);
}

bool add_to_side_file(const trace::SideFile& side_file, const Buffer& item) {
  bool is_taken = false;
  for (const TraceFile& trace : traces) {
    if (!trace.is_in_use) continue;
    Buffer name;
    name.append(trace.path.data());
    name.append(side_file.suffix);
    // A name that lacks its suffix would be that of the trace.
    if (name.failed() || item.failed()) return true;
    const File list(name.c_str(), O_WRONLY | O_APPEND);
    is_taken |= !list.is_open() && errno == EMFILE;  // That may pass.
    if (!list.is_open() || static_cast<uint64_t>(syscall(SYS_lseek, list.descriptor(), 0,
                                                         SEEK_END)) >= side_file.largest)
      continue;
    is_taken |= write_without_signal(list, {item.c_str(), item.view().size() + 1});
  }
  return is_taken;
}

uint64_t count_of_writes() { return writes; }

void emit_own_work(Nanos start, std::string_view what) {
  emit(trace::Span{.time = start,
                   .thread = thread_id(),
                   .kind = trace::SpanKind::probe,
                   .call = what,
                   .outcome = {.end = os::now()}});
}

}  // namespace jitprobe::probe
