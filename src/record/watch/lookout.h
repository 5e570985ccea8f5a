// record/watch/ follows a running target through /proc and through its records.
#pragma once

#include <functional>
#include <string>

#include "support/time.h"

namespace jitprobe::watch {

// Adds to a trace what only an onlooker can see. It stands where the target runs: in jitprobe's own
// process, or in an agent inside the target's container.
class Lookout {
 public:
  virtual ~Lookout() = default;

  // How long it can wait for the next `look`.
  virtual Nanos time_to_next_look() const { return Nanos::max(); }

  // For just before the target is waited for, since its counters are gone afterwards.
  virtual void measure_usage() {}

  // Moves the probes' new lines into the trace.
  virtual void take_records(const std::function<std::string()>& read_lines) = 0;

  virtual void look() {}

  // Records which processes wait for clients: as they are now, or as at the previous look.
  virtual void add_servers(bool looks_again) = 0;

  // Call it before the run is ended, since who holds a lock can be seen only while they live.
  virtual void end_sampling(bool goes_on_slowly) = 0;

  // Completes what is under way. After this, only the probes' records and rare samples are taken.
  virtual void end_startup(bool target_has_ended) = 0;
};

}  // namespace jitprobe::watch
