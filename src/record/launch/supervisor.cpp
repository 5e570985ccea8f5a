#include "record/launch/supervisor.h"

#include <cstring>

#include "os/clock.h"
#include "os/file_status.h"
#include "os/machine.h"
#include "os/process/proc.h"
#include "os/process/proc_folder.h"
#include "os/process/spawn.h"
#include "record/launch/debugger.h"
#include "record/launch/error_output.h"
#include "record/launch/until.h"
#include "support/text.h"
#include "trace/process_key.h"
#include "trace/thresholds.h"

namespace jitprobe::launch {
namespace {

using namespace std::chrono_literals;

constexpr Nanos tick = 20ms;
constexpr Nanos grace = 2s;

uint64_t count_oom_kills() { return os::read_counter("/proc/vmstat", "oom_kill "); }

}  // namespace

Supervisor::Supervisor(const LaunchPlan& plan, os::Signals& signals, trace::Recording& recording)
    : plan_(plan), signals_(signals), recording_(recording), watch_(plan.until.range) {
  output_ = open_output(plan_);
  if (plan_.until.pattern) {
    relay_.emplace(*plan_.until.pattern, output_.is_open()
                                             ? std::array{output_.get(), output_.get()}
                                             : std::array{os::standard_output, os::standard_error});
  }
  auto line = container::find_engine_command(plan_.command);
  if (plan_.until.kind == Until::Kind::port || plan_.until.kind == Until::Kind::check)
    readiness_.emplace(plan_.until, signals_, line && !container::may_share_network(*line));
  oom_kills_at_start_ = count_oom_kills();
  line ? start_container(std::move(*line)) : start_program();
}

void Supervisor::spawn(const std::vector<std::string>& words, const os::Environment& environment,
                       bool is_preparation) {
  os::SpawnOptions options{.before_exec =
                               [this, is_preparation] {
                                 if (relay_ && !is_preparation) relay_->redirect();
                                 signals_.restore_inherited();
                               },
                           .exec_limit = plan_.timeout};
  const os::Descriptor no_input =
      output_.is_open() || is_preparation ? os::open_for_reading("/dev/null") : os::Descriptor();
  if (no_input.is_open()) options.input = no_input.get();
  if (is_preparation) options.output = os::standard_error;
  if (output_.is_open()) {
    options.output = output_.get();
    // Nobody sees such a run, so it must not outlive a jitprobe that is killed.
    options.ties.dies_with_parent = true;
  }
  pid_ = target_.emplace(os::spawn(words, environment, options)).pid();
  tree_.emplace(*target_, marker_);
  if (relay_ && !is_preparation) relay_->release_target_ends();
}

void Supervisor::add_header(trace::SourceChoice sources) {
  launch::add_header(recording_, plan_, start_, sources, relay_ && !relay_->is_on_terminal());
}

void Supervisor::start_program() {
  ProbeSetup probe;
  try {
    probe = plan_probe(plan_.environment, spool_.emplace().path(), plan_.probe());
    marker_ = "=" + spool_->path();
  } catch (const Error& error) {
    probe.left_out = {{trace::Source::loader, error.what()}, {trace::Source::cupti, error.what()}};
  }
  for (const auto& [source, reason] : probe.left_out) {
    if (source == trace::Source::nvtx && !plan_.until.range.empty())
      throw Error(format("--until {} cannot be seen: {}", plan_.until.text, reason));
  }
  os::Environment environment = plan_.environment;
  if (plan_.debugger.empty()) {
    for (const auto& [name, value] : probe.variables) environment.set(name, value);
  }
  const bool samples = !plan_.skips_samples && os::is_proc_of_own_namespace();
  // An orphan sees who has adopted it, so that is done only where it could not be read otherwise.
  if (samples && os::may_read_only_descendants()) os::adopt_orphans(true);
  spawn(
      plan_.debugger.empty() ? plan_.command : under_debugger(plan_.debugger, plan_.command, probe),
      environment);
  key_ = trace::process_key(pid_, os::pid_namespace_of(), probe.home_namespace);
  start_ = target_->exec_time;
  add_header(probe.sources);
  own_lookout_.emplace(
      watch::LocalLookout::Target{.pid = pid_,
                                  .key = key_,
                                  .start = start_,
                                  .home_namespace = probe.home_namespace != 0
                                                        ? probe.home_namespace
                                                        : os::pid_namespace_of(),
                                  .is_sampled = samples,
                                  .is_under_debugger = !plan_.debugger.empty(),
                                  .records_loads = probe.sources != trace::SourceChoice::cupti},
      recording_, watch_);
  for (const auto& [source, reason] : probe.left_out)
    recording_.add(trace::Blind{0, source, reason});
}

void Supervisor::start_container(container::CommandLine line) {
  if (!plan_.debugger.empty())
    throw Error(
        format("--debugger would debug {}, and not the program in its container", line.engine));
  start_ = os::now();
  container_.emplace(std::move(line), plan_, signals_, recording_, spool_);
  // An engine that is missing must leave an old trace as it is.
  container_->read_command();
  while (const auto signal = signals_.next()) {
    if (os::asks_to_end(signal->number)) os::die_by_signal(signal->number);  // Nothing runs yet.
  }
  add_header(trace::SourceChoice::loader);
  start_stage(container_->first_stage(start_));
}

void Supervisor::start_stage(const container::Stage& stage) {
  using Kind = container::Stage::Kind;
  const os::Environment environment =
      plan_.container ? os::Environment::inherited() : plan_.environment;
  if (stage.kind == Kind::wait) {
    pid_ = target_.emplace(container_->start_waiting()).pid();
    tree_.emplace(*target_, marker_);
  } else {
    spawn(stage.command, environment, stage.kind == Kind::pull);
  }
  container_->begin_stage(pid_, target_->exec_time);
}

watch::Lookout* Supervisor::lookout() {
  if (container_) return container_->lookout();
  return &*own_lookout_;
}

void Supervisor::record(const std::function<void()>& on_tick) {
  while (true) {
    step();
    enforce_timeout();
    // A program that is ended for taking too long may flush the awaited line as it goes.
    if (ending_.timed_out) return;
    if (target_has_ended_) drain_output();
    if (const auto time = until_time()) {
      mark(*time, trace::Cause::until, plan_.until.text);
      ending_.stopped = plan_.stop_at_until && !target_has_ended_;
      watch_briefly();
      // The first pays for what the start has put off, and the second is as all later ones.
      for (int count = 0; count < 2 && !plan_.request.empty() && ending_.request_failure.empty();
           ++count)
        send_request();
      if (ending_.stopped) end_process_tree(grace);
      if (container_ && container_->is_detached()) let_go();
      return;
    }
    if (target_has_ended_) return;
    on_tick();
  }
}

// The engine's own command may not have printed the container's id yet.
void Supervisor::let_go() {
  while (!has_ended() && !container_->is_waiting()) step();
  is_let_go_ = !has_ended();
  target_->send(SIGTERM);
}

// Some servers listen first and load afterwards, which shows only in what they do next.
void Supervisor::watch_briefly() {
  const bool has_idle_gpu = !watch_.driver_users().empty() && !watch_.first_kernel();
  if (plan_.until.kind != Until::Kind::port && !((relay_ || readiness_) && has_idle_gpu)) return;
  for (const Nanos end = os::now() + threshold::watch_after_until;
       os::now() < end && !target_has_ended_;)
    step();
}

void Supervisor::send_request() {
  const Nanos sent = os::now();
  CheckRun request({"/bin/sh", "-c", plan_.request}, signals_);
  std::optional<os::ChildExit> exit;
  while (!(exit = request.wait()) && !ending_.timed_out && ending_.interrupted_by == 0) {
    step();
    enforce_timeout();
  }
  if (exit && exit->is_success()) return ending_.requests.push_back(os::now() - sent);
  ending_.request_failure = "the request " + (exit ? request.describe(*exit) : "got no answer");
}

Nanos Supervisor::patience() const {
  constexpr Nanos longest = 30s;
  if (ending_.interrupted_by != 0) return grace;
  return plan_.timeout ? std::clamp(start_ + *plan_.timeout - os::now(), grace, longest) : longest;
}

// The reader of the output may have stopped reading, which must not undo a time-out.
void Supervisor::drain_output() {
  if (relay_) relay_->drain(ending_.timed_out ? std::optional(grace) : std::nullopt);
}

trace::Close Supervisor::close_trace() {
  if (has_ended()) drain_output();
  take_records();
  end_sampling(is_starting_ && !has_ended());
  if (is_starting_ && spool_) {
    written_files_ = spool_->take(trace::written_files).list;
    // Without its end, the output would show some earlier error as the last.
    if (const Spool::Items output = spool_->take(trace::error_output); output.is_whole)
      add_error_output(recording_, output.list);
  }
  if (readiness_) check_failure_ = readiness_->last_failure();
  readiness_.reset();
  if (watch::Lookout* each = lookout()) each->end_startup(has_ended());
  if (is_starting_) container_ ? container_->end_startup() : add_processes_left_running();
  const trace::Close close{.time = os::now(),
                           .records_lost = spool_ && spool_->has_lost_records(),
                           .has_oom_kill = count_oom_kills() > oom_kills_at_start_};
  if (has_ended()) spool_.reset();
  is_starting_ = false;
  return close;
}

bool Supervisor::complete(Completion::Extent extent) {
  const Completion completion{extent, !has_ended() || is_let_go_, patience(), written_files_};
  return container_ ? container_->complete(completion) : complete_trace(recording_, completion);
}

Ending Supervisor::wait() {
  while (!has_ended()) {
    step();
    enforce_timeout();
  }
  drain_output();
  if (relay_) ending_.output_error = relay_->write_error();
  return ending_;
}

void Supervisor::step() {
  signals_.wait(lookout() == nullptr ? tick : std::min(lookout()->time_to_next_look(), tick));
  pass_signals_on();
  if (watch::Lookout* each = lookout()) each->measure_usage();
  reap();
  take_records();
  if (lookout() != nullptr && !target_has_ended_) lookout()->look();
}

void Supervisor::enforce_timeout() {
  if (!target_has_ended_ && plan_.timeout && os::now() - start_ >= *plan_.timeout) {
    ending_.timed_out = true;
    mark(os::now(), trace::Cause::timeout, human_time(*plan_.timeout));
    end_process_tree(grace);
  }
}

void Supervisor::pass_signals_on() {
  while (const auto signal = signals_.next()) {
    if (os::asks_to_end(signal->number)) ending_.interrupted_by = signal->number;
    if (target_has_ended_) continue;
    if (os::asks_to_end(signal->number))
      mark(os::now(), trace::Cause::signal, strsignal(signal->number));
    if (!signal->sent_to_group || !os::shares_process_group(pid_)) target_->send(signal->number);
  }
}

void Supervisor::take_records() {
  if (!spool_ || lookout() == nullptr) return;
  lookout()->take_records([this] { return spool_->read_lines(); });
  if (!container_) return;
  watch_.catch_up(recording_.trace());
  container_->follow();
}

void Supervisor::end_sampling(bool goes_on_slowly) {
  if (watch::Lookout* each = lookout()) each->end_sampling(goes_on_slowly);
  os::adopt_orphans(false);
}

void Supervisor::reap() {
  auto exit = target_has_ended_ ? std::nullopt : target_->wait();
  os::reap_orphans();
  if (!exit) return;
  trace::Exit record{os::now(), key_, true, exit->status, exit->signal};
  take_records();
  if (container_) {
    const bool may_go_on = !is_being_ended_ && ending_.interrupted_by == 0;
    if (const auto stage = container_->end_stage(*exit, may_go_on)) return start_stage(*stage);
    record = container_->exit_record(*exit, record.time);
  }
  target_has_ended_ = true;
  ending_.status = exit->status;
  ending_.signal = exit->signal;
  if (exit->is_success() && ending_.interrupted_by == 0) clean_exit_time_ = record.time;
  recording_.add(record);
}

std::optional<Nanos> Supervisor::until_time() {
  if (plan_.until.kind == Until::Kind::first_kernel) return watch_.first_kernel();
  if (plan_.until.kind == Until::Kind::range) return watch_.awaited_range_end();
  if (relay_) return relay_->match_time();
  if (readiness_ && target_has_ended_) return std::nullopt;
  if (readiness_ && container_ && plan_.until.kind == Until::Kind::port)
    return readiness_->time_of_success(container_->pid_in_network(), container_->port_to_watch());
  if (readiness_) return readiness_->time_of_success(pid_, plan_.until.port);
  if (plan_.until.kind == Until::Kind::exit) return clean_exit_time_;
  const Nanos deadline = start_ + plan_.until.duration;
  if (plan_.until.kind == Until::Kind::duration && os::now() >= deadline) return deadline;
  return std::nullopt;
}

void Supervisor::end_process_tree(Nanos time_to_clean_up) {
  is_being_ended_ = true;
  end_sampling(false);
  // The engine's command then ends by itself, with the container's status.
  if (container_ && !target_has_ended_ && container_->stop(time_to_clean_up)) target_->wait(grace);
  const auto send_to_all = [this](int signal) {
    tree_->refresh();
    target_->send(signal);
    tree_->send(signal);
  };
  send_to_all(time_to_clean_up == Nanos{} ? SIGKILL : SIGTERM);
  const Nanos deadline = os::now() + time_to_clean_up;
  // A process that is stuck in the kernel outlives SIGKILL. The target is given longer than its
  // children, since a large one takes seconds to free its memory.
  const Nanos last_chance = deadline + patience();
  while ((!has_ended() && os::now() < last_chance) ||
         (!tree_->is_empty() && os::now() < deadline + grace)) {
    signals_.wait(tick);
    pass_signals_on();
    reap();
    take_records();
    if (os::now() < deadline) {
      tree_->refresh();
    } else {
      send_to_all(SIGKILL);
    }
  }
  ending_.is_stuck = !target_has_ended_;
}

void Supervisor::mark(Nanos time, trace::Cause cause, std::string_view detail) {
  recording_.add(trace::Mark{time, cause, detail});
  // Ctrl-C has reached the target by now, so for a signal the previous look counts.
  if (cause != trace::Cause::until && is_starting_ && lookout() != nullptr)
    lookout()->add_servers(cause == trace::Cause::timeout);
}

void Supervisor::add_processes_left_running() {
  if (!target_has_ended_ || ending_.stopped || ending_.timed_out) return;
  tree_->refresh();
  for (const int pid : tree_->pids()) {
    const auto has_driver =
        os::Errand<bool>().run(grace, [pid] { return watch::has_driver_loaded(pid); });
    // A process whose memory cannot be read in time may well be stuck in the driver.
    recording_.add(trace::ProcessState{.pid = pid,
                                       .executable = os::executable_of(pid),
                                       .has_driver = has_driver.value_or(true),
                                       .outlives_target = true});
  }
}

}  // namespace jitprobe::launch
