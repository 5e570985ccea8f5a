#pragma once

#include "record/sample/sampler.h"
#include "record/watch/lookout.h"
#include "record/watch/pause_watch.h"
#include "record/watch/process_watch.h"
#include "record/watch/record_watch.h"
#include "record/watch/usage_meter.h"

namespace jitprobe::watch {

// For a target that this process's /proc shows.
class LocalLookout : public Lookout {
 public:
  struct Target {
    int pid = 0;
    int key = 0;  // In the trace (trace/process_key.h).
    Nanos start{};
    uint64_t home_namespace = 0;
    bool is_sampled = false;
    bool is_under_debugger = false;
    bool records_loads = false;  // So a driver that shows in no record has been missed.
    int own_child = 0;           // A child of the target that is jitprobe's.
  };

  LocalLookout(const Target& target, trace::Recording& recording, RecordWatch& records);

  Nanos time_to_next_look() const override;
  void measure_usage() override;
  void take_records(const std::function<std::string()>& read_lines) override;
  void look() override;
  void add_servers(bool looks_again) override;
  void end_sampling(bool goes_on_slowly) override;
  void end_startup(bool target_has_ended) override;

 private:
  void add_pauses(const std::map<int, int>& pids);

  Target target_;
  trace::Recording& recording_;
  RecordWatch& records_;
  UsageMeter meter_;
  PauseWatch pauses_;
  ProcessWatch processes_;
  std::optional<sample::Sampler> sampler_;
  bool is_starting_ = true;
};

}  // namespace jitprobe::watch
