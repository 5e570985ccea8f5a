#include "record/launch/record_watch.h"

#include "os/process/proc.h"
#include "support/views.h"

namespace jitprobe::launch {

void RecordWatch::catch_up(const trace::Trace& trace) {
  for (; records_seen_ < trace.records.size(); ++records_seen_) {
    const trace::Record& record = trace.records[records_seen_];
    if (const auto* span = std::get_if<trace::Span>(&record)) {
      if (span->activity == trace::Activity::driver_init ||
          base_name(span->file).starts_with("libcuda.so"))
        if (const auto pid = outer_pid(span->pid)) driver_users_.insert(*pid);
      if (span->id == 0) {
        note_end(span->activity, span->outcome);
      } else {
        open_spans_[{span->pid, span->source, span->id}] = span->activity;
      }
    } else if (const auto* end = std::get_if<trace::SpanEnd>(&record)) {
      if (const auto open = open_spans_.extract({end->pid, end->source, end->id}))
        note_end(open.mapped(), end->outcome);
      if (end->source == trace::Source::nvtx && open_awaited_ranges_.contains({end->pid, end->id}))
        note_range_end(end->outcome.end);
    } else if (const auto* range = std::get_if<trace::Range>(&record)) {
      note_range(*range);
    } else if (const auto* process = std::get_if<trace::Process>(&record)) {
      if (process->local_pid != 0)
        outer_pids_[process->pid] = os::find_outer_pid(process->local_pid, process->pid_namespace);
      if (const auto pid = outer_pid(process->pid)) new_processes_.insert(*pid);
      keys_.insert(process->pid);
    } else if (const auto* setting = std::get_if<trace::Setting>(&record)) {
      if (!setting->tracer.empty()) debugged_keys_.insert(setting->pid);
    } else if (const auto* exit = std::get_if<trace::Exit>(&record)) {
      forget(exit->pid);
    }
  }
}

std::optional<int> RecordWatch::outer_pid(int key) const {
  const auto known = outer_pids_.find(key);
  return known == outer_pids_.end() ? key : known->second;
}

std::map<int, int> RecordWatch::debugged_processes(bool takes_all) const {
  std::map<int, int> pids;
  for (const int key : takes_all ? keys_ : debugged_keys_) {
    if (const auto pid = outer_pid(key)) pids[key] = *pid;
  }
  return pids;
}

std::set<int> RecordWatch::busy_processes() const {
  std::set<int> pids;
  for (const auto& [key, activity] : open_spans_) pids.insert(std::get<int>(key));
  return pids;
}

void RecordWatch::note_end(trace::Activity activity, const trace::Outcome& outcome) {
  if (activity == trace::Activity::launch && outcome.result == 0 && !first_kernel_)
    first_kernel_ = outcome.end;
}

void RecordWatch::note_range(const trace::Range& range) {
  if (awaited_range_.empty() || range.name != awaited_range_) return;
  if (range.id == 0) {
    note_range_end(range.end);
  } else {
    open_awaited_ranges_.emplace(range.pid, range.id);
  }
}

void RecordWatch::forget(int pid) {
  std::erase_if(open_spans_, [pid](const auto& span) { return std::get<int>(span.first) == pid; });
}

}  // namespace jitprobe::launch
