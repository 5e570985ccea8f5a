// Runs one target under the probe on Windows. The target shares jitprobe's console, which gives
// Ctrl-C to both of them.
#include "record/launch/launcher.h"

#include <csignal>

#include "os/clock.h"
#include "os/windows/process/interruption.h"
#include "os/windows/process/output_relay.h"
#include "record/launch/spool.h"
#include "record/launch/windows/outside_view.h"
#include "record/launch/windows/readiness_watch.h"
#include "record/watch/awaited_records.h"
#include "support/error.h"
#include "trace/signals.h"

namespace jitprobe::launch {
namespace {

class WindowsRun final : public Run {
 public:
  WindowsRun(const LaunchPlan& plan, trace::Recording& recording)
      : plan_(plan), recording_(recording), awaited_(plan.until.range), readiness_(plan.until) {
    const ProbeSetup probe = set_up_probe();
    os::Environment environment = plan_.environment;
    for (const auto& [name, value] : probe.variables) environment.set(name, value);
    job_ = std::make_unique<os::Job>(os::command_line_for(plan_.command, plan_.environment),
                                     environment, set_up_output());
    add_header(recording_, plan_, job_->start_time(), trace::SourceChoice::cupti,
               relay_.has_value());
    for (const auto& [source, reason] : probe.left_out)
      recording_.add(trace::Blind{0, source, reason});
  }

  void record(const std::function<void()>& on_tick) override {
    for (step(); !ending_.timed_out; step()) {
      if (const auto time = until_time()) {
        recording_.add(trace::Mark{*time, trace::Cause::until, plan_.until.text});
        ending_.stopped = plan_.stop_at_until && !has_ended_;
        if (ending_.stopped) kill_tree();
        return;
      }
      if (has_ended_) return;
      on_tick();
    }
  }

  trace::Close close_trace() override {
    take_records();
    if (std::exchange(is_starting_, false)) {
      outside_.look(*job_, true);
      outside_.add_unrecorded(recording_, plan_.environment);
      if (has_ended_) outside_.add_left_running(recording_, *job_);
    }
    const trace::Close close{.time = os::now(),
                             .records_lost = spool_ && spool_->has_lost_records()};
    if (has_ended_) spool_.reset();
    return close;
  }

  bool complete(Completion::Extent extent) override {
    return collect::take_steps(recording_, extent == Completion::Extent::later_stalls
                                               ? collect::steps_for_later_stalls()
                                               : collect::all_steps());
  }

  Ending wait() override {
    while (!has_ended_) step();
    if (relay_) ending_.output_error = relay_->write_error();
    return ending_;
  }

  void kill_tree() override {
    if (is_starting_) outside_.look(*job_, true);
    is_killed_ = true;
    job_->kill();
    reap({});
    ending_.is_stuck = !std::exchange(has_ended_, true);
  }

  bool has_ended() const override { return has_ended_; }
  const Ending& ending() const override { return ending_; }

  const std::string& check_failure() const override {
    static const std::string not_kept;
    return not_kept;
  }

 private:
  ProbeSetup set_up_probe() {
    ProbeSetup probe;
    try {
      probe = plan_probe(plan_.environment, spool_.emplace().path(), plan_.probe());
    } catch (const Error& error) {
      probe.left_out = {{trace::Source::cupti, error.what()}, {trace::Source::nvtx, error.what()}};
    }
    for (const auto& [source, reason] : probe.left_out) {
      if (source == trace::Source::nvtx ? !plan_.until.range.empty()
                                        : plan_.until.kind == Until::Kind::first_kernel)
        throw Error(format("--until {} cannot be seen: {}", plan_.until.text, reason));
    }
    return probe;
  }

  os::JobOptions set_up_output() {
    output_ = open_output(plan_);
    os::JobOptions options{.is_unattended = output_.is_open()};
    if (output_.is_open()) options.output = {output_.get(), output_.get()};
    if (plan_.until.pattern) {
      const auto destinations =
          options.output.value_or(std::array{os::standard_output, os::standard_error});
      options.output = relay_.emplace(*plan_.until.pattern, destinations).write_ends();
    }
    return options;
  }

  void step() {
    reap(std::chrono::milliseconds(10));
    if (os::was_interrupted() && std::exchange(ending_.interrupted_by, SIGINT) == 0)
      recording_.add(trace::Mark{os::now(), trace::Cause::signal, "Interrupt"});
    if (has_ended_) return;
    if (is_starting_) outside_.look(*job_, false);
    if (plan_.timeout && os::now() - job_->start_time() >= *plan_.timeout) {
      ending_.timed_out = true;
      recording_.add(trace::Mark{os::now(), trace::Cause::timeout, human_time(*plan_.timeout)});
      kill_tree();
    }
  }

  void reap(Nanos limit) {
    if (has_ended_) return take_records();
    const auto code = job_->wait(limit);
    const Nanos time = os::now();
    take_records();
    if (relay_) relay_->pump(code.has_value());
    if (!code) return;
    has_ended_ = true;
    ending_.status = static_cast<int>(*code);
    // The status that jitprobe gave it is no failure of the program's.
    recording_.add(trace::Exit{time, job_->pid(), true, is_killed_ ? 0 : ending_.status,
                               is_killed_ ? trace::kill_signal : 0});
    if (*code == 0 && !os::was_interrupted()) clean_exit_time_ = time;
  }

  void take_records() {
    if (spool_) recording_.add_lines(spool_->read_lines());
    awaited_.catch_up(recording_.trace());
  }

  std::optional<Nanos> until_time() {
    const Until& until = plan_.until;
    if (until.kind == Until::Kind::first_kernel) return awaited_.first_kernel();
    if (until.kind == Until::Kind::range) return awaited_.range_end();
    if (until.kind == Until::Kind::exit) return clean_exit_time_;
    const Nanos deadline = job_->start_time() + until.duration;
    if (until.kind == Until::Kind::duration && os::now() >= deadline) return deadline;
    const bool is_reached = relay_ ? relay_->has_matched() : !has_ended_ && readiness_.is_ready();
    return is_reached ? std::optional(os::now()) : std::nullopt;
  }

  const LaunchPlan& plan_;
  trace::Recording& recording_;
  watch::AwaitedRecords awaited_;
  ReadinessWatch readiness_;
  std::optional<Spool> spool_;
  os::Descriptor output_;
  std::optional<os::PipeRelay> relay_;
  std::unique_ptr<os::Job> job_;
  OutsideView outside_;
  std::optional<Nanos> clean_exit_time_;
  bool is_starting_ = true;
  bool is_killed_ = false;
  bool has_ended_ = false;
  Ending ending_;
};

class WindowsLauncher : public Launcher {
 public:
  WindowsLauncher() { os::catch_interruptions(); }

  int take_interruption() override { return os::was_interrupted() ? SIGINT : 0; }

  std::unique_ptr<Run> start(const LaunchPlan& plan, trace::Recording& recording) override {
    return std::make_unique<WindowsRun>(plan, recording);
  }
};

}  // namespace

std::unique_ptr<Launcher> make_launcher() { return std::make_unique<WindowsLauncher>(); }

void end_by_signal(int /*signal*/) { os::exit_as_interrupted(); }

}  // namespace jitprobe::launch
