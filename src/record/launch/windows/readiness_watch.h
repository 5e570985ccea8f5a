// Watches for an `until` that is a port or a check. It is made before the program starts.
#pragma once

#include <memory>

#include "os/descriptor.h"
#include "os/windows/process/job.h"
#include "record/launch/until.h"

namespace jitprobe::launch {

class ReadinessWatch {
 public:
  // Throws Error if the program would count as ready already.
  explicit ReadinessWatch(const Until& until);

  bool is_ready();

 private:
  void start_check();

  const Until& until_;
  os::Descriptor nowhere_ = os::open_for_writing("NUL");
  std::unique_ptr<os::Job> check_;
  Nanos next_check_{};
};

}  // namespace jitprobe::launch
