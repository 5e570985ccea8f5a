#include "record/launch/readiness.h"

#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/process/sockets.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::launch {
namespace {

using namespace std::chrono_literals;

constexpr const char* shell = "/bin/sh";

os::Spawned start_check(const std::vector<std::string>& command, const os::Descriptor& errors,
                        const os::Signals& signals) {
  const os::Descriptor no_input = os::open_for_reading("/dev/null");
  const os::Descriptor no_output = os::open_for_writing("/dev/null");
  return os::spawn(command, os::Environment::inherited(),
                   {.input = no_input.get(),
                    .output = no_output.get(),
                    .errors = errors.get(),
                    .ties = {.has_own_group = true, .dies_with_parent = true},
                    .before_exec = [&signals] { signals.restore_inherited(); }});
}

std::string last_line_of(std::string_view text) {
  text = trimmed(text);
  return masked(after(text, text.rfind('\n') + 1));
}

// In a pipeline or behind `!`, the exit status is another command's, and only the shell's own
// complaint tells. dash, bash and BusyBox all end it with these words.
std::string complaint_of_missing_command(const std::string& errors) {
  for (const std::string& line : split(errors, '\n')) {
    if (line.starts_with(shell) && line.ends_with("not found")) return masked(line);
  }
  return "";
}

}  // namespace

CheckRun::CheckRun(const std::vector<std::string>& command, const os::Signals& signals)
    : shell_(start_check(command, from_check_.write_end, signals)) {
  from_check_.write_end.reset();
}

// A check may be stuck on the very mount that holds the program up.
CheckRun::~CheckRun() { shell_.abandon(); }

std::optional<os::ChildExit> CheckRun::wait(Nanos limit) {
  constexpr size_t most_kept = 4096;
  constexpr size_t pipe_size = 65536;
  for (const Nanos deadline = os::now() + limit;;) {
    const auto exit = shell_.wait(std::min<Nanos>(deadline - os::now(), 20ms));
    if (os::wait_until_readable(std::array{from_check_.read_end.get()}, {})[0])
      os::read_into(errors_, from_check_.read_end.get(), pipe_size);
    errors_.erase(0, errors_.size() - std::min(errors_.size(), most_kept));
    if (exit || os::now() >= deadline) return exit;
  }
}

std::string CheckRun::describe(const os::ChildExit& exit) const {
  const std::string last_line = last_line_of(errors_);
  return format("ended with {} {}{}{}", exit.signal != 0 ? "signal" : "status",
                exit.signal + exit.status, last_line.empty() ? "" : ": ", last_line);
}

Readiness::Readiness(const Until& until, const os::Signals& signals, bool has_own_ports)
    : until_(until), signals_(signals) {
  if (until.kind == Until::Kind::check) try_check_before_launch();
  if (until.kind == Until::Kind::port && !has_own_ports &&
      os::is_port_listening(os::own_pid(), until.port))
    refuse_early_success(until);
}

void Readiness::try_check_before_launch() const {
  CheckRun parse({shell, "-n", "-c", until_.check}, signals_);
  if (const auto exit = parse.wait(first_check_limit); exit && !exit->is_success())
    refuse_broken_check(until_, last_line_of(parse.errors()));

  CheckRun run({shell, "-c", until_.check}, signals_);
  const auto exit = run.wait(first_check_limit);
  if (const std::string complaint = complaint_of_missing_command(run.errors());
      !complaint.empty() && !(exit && exit->is_success()))
    refuse_broken_check(until_, complaint);
  if (!exit) return;
  if (exit->is_success()) refuse_early_success(until_);
  if (exit->status == exit_code::not_found || exit->status == exit_code::not_executable)
    refuse_broken_check(until_, last_line_of(run.errors()));
}

std::optional<Nanos> Readiness::run_check() {
  if (!check_) check_.emplace(std::vector<std::string>{shell, "-c", until_.check}, signals_);
  const auto exit = check_->wait();
  if (!exit) return std::nullopt;
  last_failure_ = exit->is_success() ? "" : "the check last " + check_->describe(*exit);
  check_.reset();
  if (exit->is_success()) return os::now();
  next_try_ = os::now() + 100ms;
  return std::nullopt;
}

std::optional<Nanos> Readiness::time_of_success(int target, uint16_t port) {
  const Nanos present = os::now();
  if (present < next_try_) return std::nullopt;
  if (until_.kind == Until::Kind::check) return run_check();
  if (target != 0 && os::is_running(target) && os::is_port_listening(target, port)) return present;
  next_try_ = present + std::max<Nanos>(20ms, (os::now() - present) * 20);
  return std::nullopt;
}

}  // namespace jitprobe::launch
