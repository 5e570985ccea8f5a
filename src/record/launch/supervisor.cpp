#include "record/launch/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <cstring>

#include "cuda/variables/names.h"
#include "jitprobe/contract.h"
#include "os/process/listening.h"
#include "os/process/process_tree.h"
#include "os/process/spawn.h"
#include "record/launch/debugger.h"
#include "record/launch/rank.h"
#include "support/text.h"
#include "trace/process_key.h"

namespace jitprobe::launch {
namespace {

using namespace std::chrono_literals;

constexpr int tick_ms = 20;
constexpr Nanos grace = 2s;

}  // namespace

std::vector<std::string> LaunchPlan::shown_command() const {
  return keeps_secrets ? command : masked_command(command);
}

Supervisor::Supervisor(const LaunchPlan& plan, Signals& signals, trace::Recording& recording)
    : plan_(plan), signals_(signals), recording_(recording), watch_(plan.until.range) {
  if (!plan_.output_to.empty()) {
    output_ = Descriptor(
        open(plan_.output_to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
    if (!output_.is_open())
      throw Error(format("cannot write {}: {}", plan_.output_to, describe_errno(errno)));
  }
  if (plan_.until.pattern) {
    relay_.emplace(*plan_.until.pattern, output_.is_open()
                                             ? std::array{output_.get(), output_.get()}
                                             : std::array{STDOUT_FILENO, STDERR_FILENO});
  }
  start();
}

void Supervisor::start() {
  ProbeSetup probe;
  try {
    probe = plan_probe(plan_.environment, spool_.emplace().path(), plan_.sources);
    marker_ = "=" + spool_->path();
  } catch (const Error& error) {
    probe.left_out = {{trace::Source::loader, error.what()}, {trace::Source::cupti, error.what()}};
  }
  if (!plan_.until.range.empty())
    probe.variables.emplace_back(variable::awaited_range, plan_.until.range);
  for (const auto& [source, reason] : probe.left_out) {
    if (source == trace::Source::nvtx && !plan_.until.range.empty())
      throw Error(format("--until {} cannot be seen: {}", plan_.until.text, reason));
  }
  Environment environment = plan_.environment;
  if (plan_.debugger.empty()) {
    for (const auto& [name, value] : probe.variables) environment.set(name, value);
  }
  const auto words =
      plan_.debugger.empty() ? plan_.command : under_debugger(plan_.debugger, plan_.command, probe);

  const Spawned target = spawn(words, environment, [this] {
    capture_streams();
    if (relay_) relay_->redirect();
    signals_.restore_inherited();
  });
  pid_ = target.pid;
  key_ = trace::process_key(pid_, trace::pid_namespace_of(), probe.home_namespace);
  start_ = target.exec_time;
  if (relay_) relay_->release_target_ends();

  const std::vector<std::string> shown = plan_.shown_command();
  const std::vector<trace::Text> command(shown.begin(), shown.end());
  const Nanos wall_start = read_clock(CLOCK_REALTIME) - (now() - start_);
  recording_.add(trace::Header{trace_format_version, JITPROBE_VERSION, start_, wall_start, command,
                               plan_.until.text, base_name(plan_.debugger), false, host_name(),
                               own_rank(), probe.sources, relay_ && !relay_->is_on_terminal()});
  meter_.add_processes({pid_});
  // A debugger loads the driver for itself.
  if (plan_.debugger.empty() && probe.sources != "cupti") driver_watch_.emplace();
  for (const auto& [source, reason] : probe.left_out)
    recording_.add(trace::Blind{0, source, reason});
}

void Supervisor::capture_streams() const {
  if (!output_.is_open()) return;
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output_.get(), STDOUT_FILENO);
  dup2(output_.get(), STDERR_FILENO);
}

void Supervisor::record(const std::function<void()>& on_tick) {
  while (true) {
    step();
    // A program that is ended for taking too long may flush the awaited line as it goes.
    if (ending_.timed_out) return;
    if (target_has_ended_ && relay_) relay_->drain();
    if (const auto time = until_time()) {
      mark(*time, trace::Cause::until, plan_.until.text);
      ending_.stopped = plan_.stop_at_until && !target_has_ended_;
      if (ending_.stopped) end_process_tree(grace);
      return;
    }
    if (target_has_ended_) return;
    on_tick();
  }
}

trace::Close Supervisor::close_trace() {
  if (target_has_ended_ && relay_) relay_->drain();
  take_records();
  if (!target_has_ended_) recording_.add(meter_.sample());
  add_pauses({});
  if (is_starting_) add_unrecorded_processes();
  const trace::Close close{now(), spool_ && spool_->has_lost_records()};
  if (target_has_ended_) spool_.reset();
  is_starting_ = false;
  return close;
}

Ending Supervisor::wait() {
  while (!target_has_ended_) step();
  if (relay_) {
    relay_->drain();
    ending_.output_error = relay_->write_error();
  }
  return ending_;
}

void Supervisor::step() {
  pollfd signalled{signals_.descriptor(), POLLIN, 0};
  poll(&signalled, 1, tick_ms);
  pass_signals_on();
  measure_usage();
  reap();
  take_records();
  if (is_starting_ && !target_has_ended_) {
    add_pauses(watch_.debugged_processes(!plan_.debugger.empty()));
    if (driver_watch_) driver_watch_->look_if_due(pid_, watch_.driver_users());
    if (now() >= next_look_for_servers_) look_for_servers();
  }
  if (!target_has_ended_ && plan_.timeout && now() - start_ >= *plan_.timeout) {
    ending_.timed_out = true;
    mark(now(), trace::Cause::timeout, human_time(*plan_.timeout));
    end_process_tree(grace);
  }
}

void Supervisor::pass_signals_on() {
  while (const auto signal = signals_.next()) {
    if (asks_to_end(signal->number)) ending_.interrupted_by = signal->number;
    if (target_has_ended_) continue;
    if (asks_to_end(signal->number)) mark(now(), trace::Cause::signal, strsignal(signal->number));
    if (!signal->sent_to_group || getpgid(pid_) != getpgrp()) kill(pid_, signal->number);
  }
}

void Supervisor::take_records() {
  if (!spool_) return;
  // A process that is gone has written all it ever will, so look first and read afterwards.
  std::set<int> gone = watch_.busy_processes();
  std::erase_if(gone, [this](int pid) { return pid == key_ || is_running(watch_.outer_pid(pid)); });
  recording_.add_lines(spool_->read_lines());
  for (const int pid : gone) recording_.add(trace::Exit{.time = now(), .pid = pid});
  watch_.catch_up(recording_.trace());
}

void Supervisor::measure_usage() {
  if (!is_starting_) return;
  meter_.add_processes(watch_.take_new_processes());
  // Once the target has been waited for, its counters are gone.
  const auto usage = is_running(pid_) ? meter_.sample_if_due(start_) : meter_.sample();
  if (usage) recording_.add(*usage);
}

void Supervisor::add_pauses(const std::map<int, int>& pids) {
  for (const trace::Pause& pause : pauses_.look(pids)) recording_.add(pause);
}

void Supervisor::reap() {
  int status = 0;
  if (target_has_ended_ || waitpid(pid_, &status, WNOHANG) != pid_) return;
  const Nanos time = now();
  target_has_ended_ = true;
  ending_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  ending_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  take_records();
  recording_.add(trace::Exit{time, key_, true, ending_.status, ending_.signal});
}

std::optional<Nanos> Supervisor::until_time() {
  if (plan_.until.kind == Until::Kind::first_kernel) return watch_.first_kernel();
  if (plan_.until.kind == Until::Kind::range) return watch_.awaited_range_end();
  if (relay_) return relay_->match_time();
  const Nanos deadline = start_ + plan_.until.duration;
  if (plan_.until.kind == Until::Kind::duration && now() >= deadline) return deadline;
  return std::nullopt;
}

void Supervisor::end_process_tree(Nanos time_to_clean_up) {
  std::set<int> tree =
      find_process_tree(target_has_ended_ ? std::set<int>() : std::set{pid_}, marker_);
  for (const int pid : tree) kill(pid, time_to_clean_up == Nanos{} ? SIGKILL : SIGTERM);
  const Nanos deadline = now() + time_to_clean_up;
  // Past the second deadline, only the target is waited for: a child may be stuck in the kernel.
  while (!target_has_ended_ || (!tree.empty() && now() < deadline + grace)) {
    pollfd signalled{signals_.descriptor(), POLLIN, 0};
    poll(&signalled, 1, tick_ms);
    pass_signals_on();
    reap();
    take_records();
    tree = find_process_tree(tree, marker_);
    if (now() < deadline) continue;
    for (const int pid : tree) kill(pid, SIGKILL);
  }
}

void Supervisor::mark(Nanos time, trace::Cause cause, std::string_view detail) {
  recording_.add(trace::Mark{time, cause, detail});
  if (cause == trace::Cause::until || !is_starting_) return;
  // Ctrl-C has reached the target by now, so for a signal the previous look counts.
  if (cause == trace::Cause::timeout) look_for_servers();
  for (const int pid : servers_)
    recording_.add(trace::ProcessState{.pid = pid, .is_serving = true});
}

void Supervisor::look_for_servers() {
  const Nanos start = now();
  // Any other process may be a helper that listens from the start, such as a launcher's store.
  servers_ = watch_.driver_users();
  servers_.insert(pid_);
  std::erase_if(servers_, std::not_fn(is_waiting_for_clients));
  next_look_for_servers_ = start + pause_between_looks(now() - start);
}

void Supervisor::add_unrecorded_processes() {
  if (driver_watch_) {
    for (const auto& [pid, executable] : driver_watch_->found()) {
      if (watch_.driver_users().contains(pid)) continue;
      recording_.add(trace::ProcessState{
          .pid = pid, .executable = executable, .has_driver = true, .is_unrecorded = true});
    }
  }
  if (!target_has_ended_ || ending_.stopped || ending_.timed_out || marker_.empty()) return;
  for (const int pid : find_process_tree({}, marker_)) {
    recording_.add(trace::ProcessState{.pid = pid,
                                       .executable = executable_of(pid),
                                       .has_driver = has_driver_loaded(pid),
                                       .outlives_target = true});
  }
}

}  // namespace jitprobe::launch
