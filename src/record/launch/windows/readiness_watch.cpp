#include "record/launch/windows/readiness_watch.h"

#include "os/clock.h"
#include "os/windows/process/ports.h"

namespace jitprobe::launch {

ReadinessWatch::ReadinessWatch(const Until& until) : until_(until) {
  if (until_.kind == Until::Kind::port && os::is_port_listening(until_.port))
    refuse_early_success(until_);
  if (until_.kind != Until::Kind::check) return;
  constexpr uint32_t command_not_found = 9009;  // The code of cmd.exe.
  start_check();
  const auto code = check_->wait(first_check_limit);
  check_.reset();
  if (code == 0U) refuse_early_success(until_);
  if (code == command_not_found) refuse_broken_check(until_, "a command was not found");
}

void ReadinessWatch::start_check() {
  check_ =
      std::make_unique<os::Job>(os::shell_command_line(until_.check), os::Environment::inherited(),
                                os::JobOptions{std::array{nowhere_.get(), nowhere_.get()}, true});
}

bool ReadinessWatch::is_ready() {
  if (until_.kind == Until::Kind::port) return os::is_port_listening(until_.port);
  if (until_.kind != Until::Kind::check || os::now() < next_check_) return false;
  if (!check_) start_check();
  const auto code = check_->wait({});
  if (!code) return false;
  check_.reset();
  next_check_ = os::now() + std::chrono::milliseconds(100);
  return code == 0U;
}

}  // namespace jitprobe::launch
