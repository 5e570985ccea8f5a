#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "cuda/arch/gpus.h"
#include "cuda/driver/wsl.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

class RecordReader {
 public:
  explicit RecordReader(Timeline& timeline) : timeline_(timeline) {}

  void operator()(const trace::Process& record) {
    note_time(record.time);
    const auto known = process_of_pid_.find(record.pid);
    // Other sources join a process that the loader source has announced. Anything else is new.
    const bool joins = known != process_of_pid_.end() && !process(record.pid).end &&
                       !coverage_of(process(record.pid), record.source).present &&
                       (record.source != trace::Source::loader || record.forked);
    if (!joins) {
      end_process(record.pid, record.time);
      // After an exec, what the process was before stands between it and its parent.
      const auto before = known != process_of_pid_.end() && process(record.pid).end == record.time
                              ? known
                              : process_of_pid_.find(record.parent);
      const auto parent =
          before == process_of_pid_.end() ? std::nullopt : std::optional(before->second);
      process_of_pid_.erase(record.pid);
      process(record.pid).executable = record.executable;
      process(record.pid).parent = parent;
      process(record.pid).begin = std::max(record.time, timeline_.start);
      process(record.pid).is_fork = record.forked;
      if (record.local_pid != 0) {
        namespace_of_[record.pid] = record.pid_namespace;
        pid_in_namespace_[{record.pid_namespace, record.local_pid}] = record.pid;
      }
      if (record.local_pid != 0) process(record.pid).local_pid = record.local_pid;
      if (record.source == trace::Source::loader && !record.forked)
        process(record.pid).exec_time = std::max(record.time, timeline_.start);
    }
    coverage_of(process(record.pid), record.source).present = true;
  }

  void operator()(const trace::Blind& record) {
    if (record.pid != 0)
      coverage_of(process(record.pid), record.source).blind_reason = record.reason;
  }

  void operator()(const trace::UnknownCall& record) {
    process(record.pid).unknown_calls.push_back(record.call);
  }

  void operator()(const trace::Span& record) {
    if (record.kind == SpanKind::library_map && driver::is_behind_wsl_shim(record.file))
      process(record.pid).wsl_driver = record.file;
    const size_t owner = index_of(record.pid);
    if (record.call == trace::flush_call) process(record.pid).cupti.flushed_until = record.time;

    // CUPTI reports the first cuInit even where a debugger has silenced it.
    if (is_driver_call(record.kind) &&
        (record.source == trace::Source::loader || record.kind != SpanKind::driver_init)) {
      coverage_of(process(record.pid), record.source).saw_calls = true;
    }
    if (is_driver_call(record.kind) && record.kind != SpanKind::driver_init)
      process(record.pid).has_context = true;
    note_time(std::max(record.time, record.outcome.end));
    timeline_.spans.push_back({.start = record.time,
                               .process = owner,
                               .thread = record.thread,
                               .kind = record.kind,
                               .record = &record,
                               .outcome = record.outcome,
                               .unfinished = record.is_open});
  }

  void operator()(const trace::Range& record) {
    const size_t owner = index_of(record.pid);

    note_time(std::max(record.time, record.end));
    timeline_.ranges.push_back({&record, owner, record.time, record.end, record.is_open});
  }

  void operator()(const trace::CompilerSetting& record) {
    process(record.pid).compiler_variables = record.variables;
    process(record.pid).compiler_command = &record;
  }

  void operator()(const trace::Setting& record) {
    Process& owner = process(record.pid);
    if (owner.setting != nullptr) return;
    owner.setting = &record;
    owner.settings = read_driver_settings(record.variables);
  }

  void operator()(const trace::Device& record) {
    auto& devices = process(record.pid).devices;
    if (std::ranges::count(devices, record.ordinal, &trace::Device::ordinal) == 0)
      devices.push_back(&record);
    if (cuda::is_tegra({record.capability})) process(record.pid).settings.take_tegras_defaults();
  }

  void operator()(const trace::Exit& record) {
    note_time(record.time);
    end_process(record.pid, record.time);
    if (record.target) timeline_.target_exit = &record;
  }

  void operator()(const trace::LoadedFile& record) { note_time(record.time); }
  void operator()(const trace::Busy& record) { note_time(record.end); }

  void operator()(const trace::Installation& record) { timeline_.installation = &record; }

  void operator()(const trace::Container& record) { timeline_.container = &record; }
  void operator()(const trace::ContainerView& record) { timeline_.container_view = &record; }
  void operator()(const trace::ContainerStep& record) {
    note_time(std::max(record.time, record.end));
  }

  void operator()(const trace::HookTrial& record) { timeline_.hook_trials.push_back(&record); }

  void operator()(const trace::FailedCall& record) {
    timeline_.failed_calls.push_back({&record, index_of(record.pid)});
  }

  void operator()(const trace::VersionCheck& record) {
    timeline_.version_checks.push_back({&record, index_of(record.pid)});
  }

  void operator()(const trace::Pause& record) {
    timeline_.pauses.push_back({&record, index_of(record.pid)});
  }

  void operator()(const trace::ChildEnd& record) {
    const auto space = namespace_of_.find(record.pid);
    const int pid = space == namespace_of_.end() ? record.child
                                                 : pid_in_namespace_[{space->second, record.child}];
    if (!process_of_pid_.contains(pid)) return;
    // Many children record nothing, and their pid may have been another's before.
    auto above = process(pid).parent;
    while (above && timeline_.processes[*above].pid == pid)
      above = timeline_.processes[*above].parent;
    if (above && timeline_.processes[*above].pid == record.pid) process(pid).bad_end = &record;
  }

  void operator()(const trace::ProcessError& record) {
    if (process_of_pid_.contains(record.pid)) process(record.pid).error = &record;
  }

  void operator()(const trace::ErrorOutput& record) {
    if (process_of_pid_.contains(record.pid)) process(record.pid).error_output = &record;
  }

  void operator()(const trace::ImageContent& record) {
    timeline_.contents[{record.file, record.address}] = &record;
  }

  void operator()(const trace::CacheState& record) {
    timeline_.cache_states[record.path] = &record;
  }

  void operator()(const trace::Mark& record) {
    note_time(record.time);
    timeline_.marks.push_back(&record);
  }

  void operator()(const trace::Close& record) {
    note_time(record.time);
    timeline_.close = &record;
  }

  void operator()(const trace::SampledProcess& record) {
    sampling_.processes[record.pid] = &record;
  }
  void operator()(const trace::Code& record) { sampling_.stacks.add(record); }
  void operator()(const trace::Frames& record) { sampling_.stacks.add(record); }
  void operator()(const trace::DriverCalls& record) { sampling_.calls.push_back(&record); }
  void operator()(const trace::Retry& record) { sampling_.retries.push_back(&record); }
  void operator()(const trace::FrameworkCache& record) { sampling_.caches.push_back(&record); }

  void operator()(const trace::SourceWord& record) {
    sampling_.source_words.insert(record.condition);
  }

  void operator()(const trace::Sample& record) {
    note_time(record.time);
    sampling_.samples.push_back(&record);
  }

  void operator()(const trace::SamplingEnd& record) {
    note_time(record.time);
    sampling_.end = &record;
  }

  void operator()(const trace::CallSite& record) {
    sampling_.call_sites[{record.caller, record.addresses}] = sampling_.stacks.find(record.stack);
  }

  void operator()(const trace::AwaitedFile& record) {
    sampling_.awaited_files[record.path].push_back(&record);
  }

  void operator()(const auto& /*read by the rules*/) {}

 private:
  static Process::SourceCoverage& coverage_of(Process& owner, trace::Source source) {
    if (source == trace::Source::nvtx) return owner.nvtx;
    return source == trace::Source::loader ? owner.loader : owner.cupti;
  }

  size_t index_of(int pid) {
    const auto [entry, is_new] = process_of_pid_.try_emplace(pid, timeline_.processes.size());
    if (is_new) timeline_.processes.push_back({.pid = pid, .local_pid = pid});
    return entry->second;
  }

  Process& process(int pid) { return timeline_.processes[index_of(pid)]; }

  void end_process(int pid, Nanos time) {
    if (process_of_pid_.contains(pid) && !process(pid).end) process(pid).end = time;
  }

  void note_time(Nanos time) { timeline_.end = std::max(timeline_.end, time); }

  Timeline& timeline_;
  Sampling& sampling_ = timeline_.sampling;
  std::unordered_map<int, size_t> process_of_pid_;
  std::map<int, uint64_t> namespace_of_;  // These two are for processes in a pid namespace.
  std::map<std::pair<uint64_t, int>, int> pid_in_namespace_;
};

}  // namespace

void read_records(Timeline& timeline) {
  RecordReader reader(timeline);
  for (const trace::Record& record : timeline.trace->records) std::visit(reader, record);
  // Recording goes on after a report that --until asked for, and ends with a second closing record.
  if (timeline.close != nullptr &&
      !std::holds_alternative<trace::Close>(timeline.trace->records.back()))
    timeline.close = nullptr;
  // CUPTI gives both times as zero for a record that it could not time.
  std::erase_if(timeline.spans, [&](const Span& span) { return span.start < timeline.start; });
  for (Span& span : timeline.spans) {
    const Nanos process_end = timeline.processes[span.process].end.value_or(timeline.end);
    span.end = std::max(span.start, span.unfinished ? process_end : span.outcome.end);
  }
  std::erase_if(timeline.ranges, [&](const Range& range) {
    return range.start < timeline.start || timeline.processes[range.process].is_debuggers_helper();
  });
  for (Range& range : timeline.ranges) {
    const Nanos process_end = timeline.processes[range.process].end.value_or(timeline.end);
    range.end = std::max(range.start, range.unfinished ? process_end : range.end);
  }
}

}  // namespace jitprobe::analysis
