// A child process for code that may crash or hang. jitprobe loads the driver only into such a
// child, since it is most needed when the driver is broken.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "os/descriptor.h"

namespace jitprobe::os {

// A child that answers questions, one at a time. It dies with this object, and with jitprobe.
class HelperProcess {
 public:
  // `answer` runs in the child, on a copy of jitprobe's memory as it is now.
  explicit HelperProcess(const std::function<std::string(uint64_t question)>& answer);
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess();

  void ask(uint64_t question);

  // Readable once the answer has come, or the helper has died.
  int descriptor() const { return line_.get(); }

  // Nothing if the helper died or took too long.
  std::optional<std::string> await(Nanos limit);

  // Lets it start to die, which takes a while once it has loaded the driver.
  void dismiss() const;

 private:
  Descriptor line_;
  int pid_ = -1;
  bool is_stuck_ = false;
};

std::optional<std::string> run_in_helper(const std::function<std::string()>& work, Nanos limit);

}  // namespace jitprobe::os
