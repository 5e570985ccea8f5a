#include "probe/common/sink.h"

#include <atomic>

#include "cuda/variables/names.h"
#include "os/clock.h"
#include "os/file_status.h"
#include "probe/common/debug_log.h"
#include "probe/common/system.h"
#include "support/host.h"
#include "trace/process_key.h"
#include "trace/spool_files.h"

namespace jitprobe::probe {
namespace {

using Path = std::array<char, 4096>;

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

// `forked_from` is 0 after an exec.
void announce(int pid, int forked_from) {
  waiting.size = 0;  // Records that were waiting at a fork are written by the parent.
  waiting.is_taken = false;
  const uint64_t space = os::pid_namespace_of();
  const int key = own_key = trace::process_key(pid, space, home_namespace);
  const int parent =
      forked_from != 0 ? forked_from : trace::process_key(parent_pid(), space, home_namespace);
  if constexpr (!on_windows) {
    if (sampler_pid != 0 && key == pid) allow_sampler(sampler_pid);
  }
  const Nanos start = time_of_own_start();
  Buffer line;
  trace::encode(line, trace::Process{start, key, own_source, parent, forked_from != 0,
                                     executable_path(), os::wall_time() - (os::now() - start),
                                     key == pid ? 0 : pid, key == pid ? 0 : space});
  append_to_trace(line);
  announced_pid = pid;
}

// Empty `lines` stand for a record that could not be made.
void write_lines(std::string_view lines) {
  if (!is_recording()) return;
  ++writes;
  for (TraceFile& trace : traces) {
    if (!trace.is_in_use) continue;
    const Appended outcome =
        lines.empty() ? Appended::lost : append_records(trace.path.data(), lines, trace.stays_full);
    if (outcome == Appended::file_is_gone) {
      debug_log({"stops recording, since ", trace.path.data(), " is gone"});
      trace.is_in_use = false;
    }
    if (outcome != Appended::lost) continue;
    debug_log({"lost a record for ", trace.path.data()});
    flag_loss(trace.path.data());
  }
}

}  // namespace

bool is_recording() {
  return std::ranges::any_of(traces, [](const TraceFile& trace) { return trace.is_in_use.load(); });
}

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
  append_own_executable(own_path);
  store(executable, own_path.view());
  own_source = source;
  start_debug_log(environment);
  constexpr auto sources = trace::names_of(trace::Source{});
  debug_log({std::ranges::find(sources, source, &trace::Named<trace::Source>::value)->name,
             " source starts in ", executable_path(), ", recording to ",
             is_recording() ? traces[0].path.data() : "nothing"});
  may_share_buffers = source == trace::Source::loader;
  announce(own_pid(), 0);
  return is_recording();
}

int recording_pid() {
  const int pid = own_pid();
  if (announced_pid == pid) return own_key;
  // After a fork. One thread announces it; any other that comes here meanwhile needs the key too.
  if (announcing_pid.exchange(pid) == pid) return unannounced_pid();
  announce(pid, own_key);
  return own_key;
}

int unannounced_pid() {
  const int pid = own_pid();
  return announced_pid == pid ? own_key.load()
                              : trace::process_key(pid, os::pid_namespace_of(), home_namespace);
}

std::string_view executable_path() { return executable.data(); }

trace::Source recording_source() { return own_source; }

uint64_t next_span_id() { return ++last_span_id; }

void write_waiting_records() {
  if (waiting.size == 0 || announced_pid != own_pid() || waiting.is_taken.exchange(true)) return;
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
    if constexpr (!on_windows) is_taken |= append_item(name.c_str(), item, side_file.largest);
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
