#include "record/watch/record_watch.h"

#include "os/process/proc.h"
#include "support/views.h"

namespace jitprobe::watch {
namespace {

void keep_earliest(std::optional<Nanos>& earliest, Nanos time) {
  earliest = std::min(earliest.value_or(time), time);
}

}  // namespace

void RecordWatch::catch_up(const trace::Trace& trace) {
  for (; records_seen_ < trace.records.size(); ++records_seen_) {
    const trace::Record& record = trace.records[records_seen_];
    if (const auto* span = std::get_if<trace::Span>(&record)) {
      if (span->kind == trace::SpanKind::driver_init ||
          base_name(span->file).starts_with("libcuda.so"))
        if (const auto pid = outer_pid(span->pid)) driver_users_.insert(*pid);
      if (span->kind == trace::SpanKind::launch && !first_kernel_) launches_.push_back(span);
    } else if (const auto* range = std::get_if<trace::Range>(&record)) {
      if (!awaited_range_.empty() && range->name == awaited_range_ && !awaited_range_end_)
        awaited_ranges_.push_back(range);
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
  for (const trace::Span* launch : launches_) {
    if (!launch->is_open && launch->outcome.result == 0)
      keep_earliest(first_kernel_, launch->outcome.end);
  }
  for (const trace::Range* range : awaited_ranges_) {
    if (!range->is_open) keep_earliest(awaited_range_end_, range->end);
  }
  std::erase_if(launches_, [](const trace::Span* launch) { return !launch->is_open; });
  std::erase_if(awaited_ranges_, [](const trace::Range* range) { return !range->is_open; });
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
