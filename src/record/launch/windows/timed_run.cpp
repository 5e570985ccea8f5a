#include "record/launch/windows/timed_run.h"

#include "os/clock.h"
#include "os/descriptor.h"
#include "os/windows/process/interruption.h"
#include "os/windows/process/job.h"
#include "os/windows/process/ports.h"
#include "support/error.h"
#include "support/output/line_matcher.h"

namespace jitprobe::launch {
namespace {

using namespace std::chrono_literals;

// Watches for the plan's `until`. It is made before the program starts.
class UntilWatch {
 public:
  explicit UntilWatch(const LaunchPlan& plan) : plan_(plan), until_(plan.until) {
    if (until_.kind == Until::Kind::first_kernel || until_.kind == Until::Kind::range) {
      throw Error(
          format("--until {} needs the probe, which only Linux has; use output:REGEX, port:N or "
                 "check:COMMAND",
                 until_.text));
    }
    if (until_.kind == Until::Kind::port && os::is_port_listening(until_.port))
      refuse_early_success(until_);
    if (until_.kind == Until::Kind::check) try_check_before_launch();
    if (until_.pattern) matcher_.emplace(*until_.pattern);
  }

  bool is_reached(const TimedRun& run) {
    if (matcher_) return has_printed_it(*matcher_, run.exit_code.has_value());
    if (until_.kind == Until::Kind::exit) return run.exit_code == 0U;
    if (until_.kind == Until::Kind::duration) return run.time >= until_.duration;
    if (until_.kind == Until::Kind::port) return os::is_port_listening(until_.port);
    return until_.kind == Until::Kind::check && has_check_passed();
  }

 private:
  void try_check_before_launch() const {
    constexpr uint32_t command_not_found = 9009;  // The code of cmd.exe.
    os::Job check(os::shell_command_line(until_.check), os::Environment::inherited(), "NUL");
    const auto code = check.wait(first_check_limit);
    if (code == 0U) refuse_early_success(until_);
    if (code == command_not_found) refuse_broken_check(until_, "a command was not found");
  }

  bool has_printed_it(LineMatcher& matcher, bool has_ended) {
    if (!output_.is_open()) output_ = os::open_for_reading(plan_.output_to);
    // A program may print faster than this can match, so only the end reads all that is there.
    for (std::string chunk; os::read_into(chunk, output_.get(), size_t{1} << 16U).value_or(0) != 0;
         chunk.clear()) {
      if (matcher.feed(chunk)) return true;
      if (!has_ended) break;
    }
    return has_ended && matcher.finish();
  }

  bool has_check_passed() {
    if (os::now() < next_check_) return false;
    if (!check_)
      check_.emplace(os::shell_command_line(until_.check), os::Environment::inherited(), "NUL");
    const auto code = check_->wait({});
    if (!code) return false;
    check_.reset();
    next_check_ = os::now() + 100ms;
    return code == 0U;
  }

  const LaunchPlan& plan_;
  const Until& until_;
  std::optional<LineMatcher> matcher_;
  os::Descriptor output_;
  std::optional<os::Job> check_;
  Nanos next_check_{};
};

}  // namespace

TimedRun time_run(const LaunchPlan& plan) {
  constexpr Nanos tick = 10ms;
  UntilWatch until(plan);
  os::Job job(os::command_line_for(plan.command, plan.environment), plan.environment,
              plan.output_to);
  TimedRun run;
  for (Nanos next_look{}; !os::was_interrupted();) {
    run.exit_code = job.wait(tick);
    run.time = os::now() - job.start_time();
    run.reached_until = until.is_reached(run);
    run.timed_out =
        !run.exit_code && !run.reached_until && plan.timeout && run.time >= *plan.timeout;
    const bool is_over = run.exit_code || run.reached_until || run.timed_out;
    if (const Nanos start = os::now(); is_over || start >= next_look) {
      job.add_loaded_files(run.loaded_files);
      // Looking then takes at most a tenth of a core.
      next_look = start + std::min<Nanos>((os::now() - start) * 10, 200ms);
    }
    if (is_over) break;
  }
  return run;
}

}  // namespace jitprobe::launch
