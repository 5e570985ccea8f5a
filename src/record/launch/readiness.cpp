#include "record/launch/readiness.h"

#include "os/clock.h"
#include "os/process/sockets.h"
#include "os/process/spawn.h"

namespace jitprobe::launch {

using namespace std::chrono_literals;

Readiness::Readiness(const Until& until, const os::Signals& signals)
    : until_(until), signals_(signals) {
  if (until.kind == Until::Kind::port && os::is_port_listening(os::own_pid(), until.port))
    refuse_taken_port(until);
}

Readiness::~Readiness() {
  if (!check_) return;
  os::kill_group(*check_);
  os::wait_for_child(*check_, 1s);
}

std::optional<Nanos> Readiness::run_check() {
  if (!check_) {
    const os::Descriptor no_input = os::open_for_reading("/dev/null");
    const os::Descriptor no_output = os::open_for_writing("/dev/null");
    check_ = os::spawn({"/bin/sh", "-c", until_.check}, os::Environment::inherited(),
                       {.input = no_input.get(),
                        .output = no_output.get(),
                        .has_own_group = true,
                        .dies_with_parent = true,
                        .before_exec = [this] { signals_.restore_inherited(); }})
                 .pid;
  }
  const auto exit = os::wait_for_child(*check_);
  if (!exit) return std::nullopt;
  check_.reset();
  next_try_ = os::now() + 100ms;
  return exit->is_success() ? std::optional(os::now()) : std::nullopt;
}

std::optional<Nanos> Readiness::time_of_success(int target) {
  const Nanos present = os::now();
  if (present < next_try_) return std::nullopt;
  if (until_.kind == Until::Kind::check) return run_check();
  if (os::is_port_listening(target, until_.port)) return present;
  next_try_ = present + std::max<Nanos>(20ms, (os::now() - present) * 20);
  return std::nullopt;
}

}  // namespace jitprobe::launch
