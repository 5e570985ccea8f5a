// Lets the target get signals as it would without jitprobe.
//
// The target stays in jitprobe's process group, so its terminal and job control are unchanged, and
// a signal to the group reaches it directly. Only a signal to jitprobe alone must be passed on:
// for many programs a second Ctrl-C means "quit without saving". The kernel does not say which
// kind a signal was, so a witness process sits in the group and is asked whether it got one too.
#pragma once

#include <array>
#include <csignal>
#include <optional>

#include "os/descriptor.h"
#include "os/process/helper_process.h"

namespace jitprobe::os {

struct CaughtSignal {
  int number;
  bool sent_to_group;
};

class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // Returns when a signal has come, a child has ended, or `limit` has passed.
  void wait(Nanos limit) const { wait_until_readable(std::array{pending_.get()}, limit); }

  // Skips signals that are about jitprobe itself.
  std::optional<CaughtSignal> next();

  // For a child, between fork and exec: puts back what jitprobe inherited.
  void restore_inherited() const;

 private:
  sigset_t inherited_mask_{};
  Descriptor pending_;
  std::optional<HelperProcess> witness_;
};

// For before a child is started. If jitprobe was started with SIGCHLD ignored, the kernel would
// drop the child's exit status.
void keep_exit_statuses();

constexpr bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

// Ends this process as the target ended, without a core file of its own.
[[noreturn]] void die_by_signal(int signal);

// For a forked helper, which must keep no pipe of the user's open: closes all descriptors but
// these.
void close_descriptors_except(std::initializer_list<int> kept);

}  // namespace jitprobe::os
