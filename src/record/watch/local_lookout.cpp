#include "record/watch/local_lookout.h"

#include "os/clock.h"
#include "os/process/proc.h"

namespace jitprobe::watch {

// A debugger loads the driver for itself.
LocalLookout::LocalLookout(const Target& target, trace::Recording& recording, RecordWatch& records)
    : target_(target),
      recording_(recording),
      records_(records),
      processes_(target.pid, target.records_loads && !target.is_under_debugger) {
  meter_.add_processes({target.pid});
  if (target.is_sampled)
    sampler_.emplace(recording, target.pid, target.home_namespace, target.start, target.own_child);
}

Nanos LocalLookout::time_to_next_look() const {
  return sampler_ ? std::max(sampler_->next_look() - os::now(), Nanos{}) : Nanos::max();
}

void LocalLookout::measure_usage() {
  if (!is_starting_) return;
  const std::set<int> announced = records_.take_new_processes();
  meter_.add_processes(announced);
  for (const int pid : announced) {
    if (sampler_ && os::is_running(pid)) sampler_->add_process(pid);
  }
  const auto usage =
      os::is_running(target_.pid) ? meter_.sample_if_due(target_.start) : meter_.sample();
  if (usage) recording_.add(*usage);
}

void LocalLookout::take_records(const std::function<std::string()>& read_lines) {
  // Deaths are checked before the records are read, so that an exit follows all of its records.
  std::set<int> gone = records_.busy_processes(recording_.trace());
  std::erase_if(gone, [this](int key) {
    const auto pid = records_.outer_pid(key);
    return key == target_.key || (pid && os::is_running(*pid));
  });
  recording_.add_lines(read_lines());
  for (const int pid : gone) recording_.add(trace::Exit{.time = os::now(), .pid = pid});
  records_.catch_up(recording_.trace());
}

void LocalLookout::look() {
  if (sampler_) sampler_->look_if_due();
  if (!is_starting_) return;
  add_pauses(records_.debugged_processes(target_.is_under_debugger));
  processes_.look_if_due(records_.driver_users());
}

void LocalLookout::add_servers(bool looks_again) {
  if (!is_starting_) return;
  if (looks_again) processes_.look(records_.driver_users());
  for (const int pid : processes_.seen().servers)
    recording_.add(trace::ProcessState{.pid = pid, .is_serving = true});
}

void LocalLookout::end_sampling(bool goes_on_slowly) {
  if (sampler_) sampler_->finish();
  if (sampler_ && goes_on_slowly) {
    sampler_->slow_down();
  } else {
    sampler_.reset();
  }
}

void LocalLookout::end_startup(bool target_has_ended) {
  if (const auto usage = target_has_ended ? std::nullopt : meter_.sample()) recording_.add(*usage);
  add_pauses({});
  if (!std::exchange(is_starting_, false)) return;
  for (const auto& [pid, executable] : processes_.seen().unrecorded_drivers) {
    if (records_.driver_users().contains(pid)) continue;
    recording_.add(trace::ProcessState{
        .pid = pid, .executable = executable, .has_driver = true, .is_unrecorded = true});
  }
}

void LocalLookout::add_pauses(const std::map<int, int>& pids) {
  for (const trace::Pause& pause : pauses_.look(pids)) recording_.add(pause);
}

}  // namespace jitprobe::watch
