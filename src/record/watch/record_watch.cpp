#include "record/watch/record_watch.h"

#include "cuda/image/vendor.h"
#include "os/process/proc.h"

namespace jitprobe::watch {

void RecordWatch::catch_up(const trace::Trace& trace) {
  for (; records_seen_ < trace.records.size(); ++records_seen_) {
    const trace::Record& record = trace.records[records_seen_];
    if (const auto* span = std::get_if<trace::Span>(&record)) {
      if (span->kind == trace::SpanKind::driver_init || image::is_libcuda(span->file))
        if (const auto pid = outer_pid(span->pid)) driver_users_.insert(*pid);
    } else if (const auto* process = std::get_if<trace::Process>(&record)) {
      if (process->local_pid != 0)
        outer_pids_[process->pid] = os::find_outer_pid(process->local_pid, process->pid_namespace);
      if (const auto pid = outer_pid(process->pid)) new_processes_.insert(*pid);
      keys_.insert(process->pid);
      exited_keys_.erase(process->pid);
    } else if (const auto* setting = std::get_if<trace::Setting>(&record)) {
      if (!setting->tracer.empty()) debugged_keys_.insert(setting->pid);
    } else if (const auto* exit = std::get_if<trace::Exit>(&record)) {
      exited_keys_.insert(exit->pid);
    }
  }
  awaited_.catch_up(trace);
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

std::set<int> RecordWatch::busy_processes(const trace::Trace& trace) const {
  std::set<int> keys;
  for (const auto& [span, record] : trace.open) {
    if (span.source != trace::Source::nvtx && !exited_keys_.contains(span.pid))
      keys.insert(span.pid);
  }
  return keys;
}

}  // namespace jitprobe::watch
