#include "record/container/container_run.h"

#include <csignal>

#include "os/clock.h"
#include "record/container/store.h"
#include "trace/container_files.h"
#include "trace/signals.h"

namespace jitprobe::container {
namespace {

using namespace std::chrono_literals;
using trace::SpanKind;
using Removal = Custody::Removal;

// Apptainer's `run` is an `exec` of the image's script.
Arguments program_of_apptainer(const CommandLine& line) {
  Arguments words = line.rest;
  const auto app = line.value_of("--app");
  if (line.action == "run")
    words.insert(words.begin(),
                 app ? format("/scif/apps/{}/scif/runscript", *app) : "/.singularity.d/runscript");
  return words;
}

bool has_image_store(const CommandLine& line) {
  return !line.is_apptainer() && !line.is_on("--rootfs");
}

Removal choose_removal(const CommandLine& line, const launch::LaunchPlan& plan) {
  if (line.is_apptainer() || line.is_on("--rmi")) return Removal::by_engine;
  if (plan.container) return Removal::by_force;
  if (!line.is_on("--rm")) return Removal::never;
  // A server that is left running may outlive any guardian.
  return line.is_on("-d --detach") && !plan.stop_at_until ? Removal::by_engine
                                                          : Removal::when_ended;
}

std::vector<std::string> changes_between(const os::Environment& usual,
                                         const os::Environment& wanted) {
  std::vector<std::string> changes;
  for (std::string_view entry : usual.entries()) {
    if (const std::string_view name = next_field(entry, '='); !wanted.get(name))
      changes.emplace_back(name);
  }
  for (const std::string& entry : wanted.entries()) {
    if (std::ranges::count(usual.entries(), entry) == 0) changes.push_back(entry);
  }
  return changes;
}

void read_options_with(const Engine& engine, CommandLine& line) {
  if (line.creates_container())
    read_options(line, [&] { return engine.ask({line.action, "--help"}).value_or(""); });
}

}  // namespace

ContainerRun::ContainerRun(CommandLine line, const launch::LaunchPlan& plan,
                           const os::Signals& signals, trace::Recording& recording,
                           std::optional<launch::Spool>& spool)
    : line_(std::move(line)),
      plan_(plan),
      recording_(recording),
      spool_(spool),
      engine_(line_.caller, &signals) {}

// What a container's user has written may be beyond this user to remove.
ContainerRun::~ContainerRun() {
  try {
    if (plan_.container && !has_tidied_ && !plan_.container->survey.is_wanted) complete({});
  } catch (const Error&) {
    return;
  }
}

void ContainerRun::read_command() {
  read_options_with(engine_, line_);
  // The output of a detached container goes to the engine's log.
  const bool can_follow = plan_.until.is_before_exit() && !plan_.until.pattern;
  obstacle_ = find_obstacle(line_, can_follow || plan_.container);
  if (!obstacle_) image_ = has_image_store(line_) ? engine_.find_image(line_.image) : Image();
}

Stage ContainerRun::first_stage(Nanos start) {
  step_start_ = start;
  if (obstacle_) return stay_outside(*obstacle_);
  if (!has_image_store(line_) || !would_pull(line_, image_.has_value())) return enter(image_);
  stage_ = Stage::Kind::pull;
  add_record({});
  return {stage_, engine_.command(pull_words(line_))};
}

Stage ContainerRun::stay_outside(const Obstacle& obstacle) {
  spool_.reset();
  agent_.reset();
  custody_.reset();
  add_record({}, obstacle);
  if (plan_.container)
    throw Error(
        format("cannot record in the container: {}; {}", obstacle.problem, obstacle.remedy));
  return {stage_ = Stage::Kind::unchanged, plan_.command};
}

Stage ContainerRun::enter(const std::optional<Image>& image) {
  const char* see_engine = "mend what the engine reports";
  if (!image) return stay_outside({"the engine could not get the image", see_engine});
  program_ = line_.is_apptainer() ? program_of_apptainer(line_)
                                  : program_of(line_, image->entry_point, image->command);
  if (program_.empty()) return stay_outside({"the image has no command", "name one"});
  try {
    prepare_entrance();
  } catch (const Error& error) {
    return stay_outside({error.what(), "set TMPDIR to a local folder that allows programs"});
  }
  const bool is_survey = plan_.container && plan_.container->survey.is_wanted;
  Arguments command =
      engine_.command(run_words(line_, entrance_, is_survey ? Arguments() : program_));
  add_record(command);
  hooks_.emplace();
  return {stage_ = Stage::Kind::run, std::move(command)};
}

void ContainerRun::prepare_entrance() {
  const std::string store = find_store();
  const Removal removal = choose_removal(line_, plan_);
  custody_.emplace(line_, engine_, store, removal);
  entrance_ = {.programs = store_programs(store),
               .shared = custody_->folder(),
               .work = plan_.container ? plan_.container->work_folder : "",
               .label = custody_->label(),
               .defers_removal = removal == Removal::when_ended || removal == Removal::by_force,
               .is_unattended = plan_.container.has_value()};
  spool_.emplace(entrance_.shared);
  agent_.emplace(entrance_.shared, recording_).send(agent_settings());
}

AgentSettings ContainerRun::agent_settings() const {
  AgentSettings settings{
      .spool = format("{}/{}", trace::container_files::folder, base_name(spool_->path())),
      .probe = plan_.probe(),
      .takes_samples = !plan_.skips_samples,
      .clock_offset = os::wall_time() - os::now(),
      .work_folder = entrance_.work};
  if (plan_.container) {
    settings.changes = changes_between(plan_.container->environment, plan_.environment);
    settings.survey = plan_.container->survey;
  }
  return settings;
}

void ContainerRun::add_record(const Arguments& launch, const Obstacle& obstacle) {
  const Arguments shown_launch = plan_.keeps_secrets ? launch : masked_command(launch);
  const Arguments shown_program = plan_.keeps_secrets ? program_ : masked_command(program_);
  const std::vector<trace::Text> launch_words(shown_launch.begin(), shown_launch.end());
  const std::vector<trace::Text> program_words(shown_program.begin(), shown_program.end());
  recording_.add(trace::Container{line_.engine, masked(line_.image), launch_words, program_words,
                                  obstacle.problem, obstacle.remedy});
}

// Each step begins where the one before it has ended. Without an end, it is only announced.
void ContainerRun::add_step(SpanKind kind, Nanos end, trace::Text name, uint64_t bytes) {
  if (end != Nanos{}) end = std::clamp(end, step_start_, os::now());
  recording_.add(trace::ContainerStep{step_start_, end, kind, name, bytes});
  step_start_ = std::max(step_start_, end);
}

bool ContainerRun::is_detached() const {
  return custody_ && !line_.is_apptainer() && line_.is_on("-d --detach") &&
         !entrance_.is_unattended;
}

void ContainerRun::begin_stage(int pid, Nanos time) {
  pid_ = stage_ == Stage::Kind::unchanged || line_.is_apptainer() ? pid : pid_;
  if (stage_ != Stage::Kind::pull && stage_ != Stage::Kind::run) return;
  add_step(SpanKind::probe, time);
  add_step(stage_ == Stage::Kind::pull ? SpanKind::image_pull : SpanKind::container_create, {},
           masked(line_.image));
  if (stage_ == Stage::Kind::run) custody_->begin(pid);
}

std::optional<Stage> ContainerRun::end_stage(os::ChildExit& exit, bool may_go_on) {
  if (stage_ == Stage::Kind::pull) {
    if (!may_go_on) return std::nullopt;
    const Nanos end = os::now();
    const std::optional<Image> image = engine_.find_image(line_.image);
    add_step(SpanKind::image_pull, end, masked(line_.image), image ? image->bytes : 0);
    // The engine may well start an old image after a pull that failed, or refuse to.
    return enter(exit.is_success() ? image : std::nullopt);
  }
  if (stage_ == Stage::Kind::wait && exit.is_success())
    exit.status = engine_.state_of(custody_->id()).value_or(ContainerState{.status = 1}).status;
  if (stage_ != Stage::Kind::run || !may_go_on) return std::nullopt;
  if (exit.is_success() && is_detached() && !custody_->id().empty())
    return Stage{stage_ = Stage::Kind::wait};
  if (exit.is_success() || agent_->arrival()) return std::nullopt;
  // If the entry point cannot start even by itself, the program has not run either.
  agent_.reset();
  spool_.reset();
  end_creation(os::now());
  if (engine_.ask(trial_words(line_, entrance_))) {
    add_record({}, {"the engine did not start the container", "mend what the engine reports"});
    return std::nullopt;
  }
  custody_->discard();
  return stay_outside(
      {"the engine cannot start a container with jitprobe's files, as when it is on another "
       "machine or in a virtual one",
       "run jitprobe where the engine runs, with TMPDIR at a folder that both see"});
}

void ContainerRun::end_creation(Nanos end) {
  if (!hooks_) return;
  const trace::ContainerView* view = agent_ ? agent_->view() : nullptr;
  // Linux gives a process's start only to a hundredth of a second.
  const Nanos earliest =
      std::max(step_start_, view == nullptr ? Nanos{} : view->first_process - 1ms);
  add_step(SpanKind::container_create, end, masked(line_.image));
  for (const auto& [time, name] : hooks_->hooks_within({earliest, step_start_}))
    recording_.add(trace::ContainerStep{time.start, time.end, SpanKind::nvidia_hook, name});
  if (view != nullptr) add_step(SpanKind::probe, view->time);
  hooks_.reset();
}

void ContainerRun::follow() {
  if (!hooks_ || !agent_) return;
  hooks_->look();
  const std::optional<Arrival>& arrival = agent_->arrival();
  if (arrival && (agent_->view() != nullptr || os::now() - arrival->time > 2s))
    end_creation(arrival->time);
}

void ContainerRun::end_startup() {
  if (!agent_) return;
  const std::optional<Arrival>& arrival = agent_->arrival();
  if (arrival) end_creation(arrival->time);
  if (arrival && agent_->view() == nullptr) {
    add_record({}, explain_silent_agent(agent_->read_errors()));
  } else if (!arrival && has_succeeded_) {
    end_creation(step_start_);
    add_record({}, {"the container could not write to jitprobe's folder, as under SELinux",
                    "mount jitprobe into the container, and put it before the program there"});
  }
}

trace::Exit ContainerRun::exit_record(const os::ChildExit& exit, Nanos time) {
  has_succeeded_ = exit.is_success();
  trace::Exit record{time, 0, true, exit.status, exit.signal};
  if (!agent_ || !agent_->arrival()) return record;
  record.pid = agent_->arrival()->pid;
  // The engine takes a moment to clear up. An agent that went long before was killed by itself.
  if (const auto end = agent_->end_time(); end && record.time - *end < 2s) record.time = *end;
  // The engines give a signal as a shell does.
  const int signal = exit.status - 128;
  if (signal > 0 && (trace::is_crash(signal) || signal == SIGKILL || os::asks_to_end(signal)))
    record.signal = std::exchange(record.status, 0) - 128;
  return record;
}

// A port that is published listens on the machine as soon as the container is there.
int ContainerRun::pid_in_network() {
  if (pid_ == 0 && agent_ && agent_->arrival() && !custody_->id().empty())
    pid_ = engine_.state_of(custody_->id()).value_or(ContainerState()).pid;
  return pid_;
}

uint16_t ContainerRun::port_to_watch() const {
  return agent_ ? inner_port(line_, plan_.until.port) : plan_.until.port;
}

bool ContainerRun::stop(Nanos time_to_clean_up) {
  return custody_ && custody_->stop(time_to_clean_up);
}

// Starts the container that has ended once more, for its agent alone.
std::optional<bool> ContainerRun::revisit(Nanos limit) {
  if (line_.is_apptainer()) {
    if (agent_->ask_at_next_start(0)) engine_.ask(run_words(line_, entrance_, {}), limit);
    return agent_->take_answer();
  }
  const auto state = custody_->id().empty() ? std::nullopt : engine_.state_of(custody_->id());
  if (!state || state->is_running) return std::nullopt;
  // The entry point must find the question, or it would run the program again.
  if (!agent_->ask_at_next_start(state->status)) return std::nullopt;
  engine_.ask({"start", "--attach", custody_->id()}, limit);
  if (engine_.state_of(custody_->id()).value_or(ContainerState()).is_running) custody_->stop({});
  return agent_->take_answer();
}

bool ContainerRun::complete(const launch::Completion& completion) {
  if (!agent_ || agent_->view() == nullptr) return true;
  has_tidied_ = !completion.target_is_running;
  const Nanos limit = completion.patience * 4 + 10s;
  agent_->leave_question(completion);
  // An agent that outlives the program may have lost the image's files.
  const bool has_answered = completion.target_is_running && agent_->ask_agent(limit);
  std::optional<bool> is_whole = has_answered ? agent_->take_answer() : std::nullopt;
  if (!is_whole) is_whole = revisit(limit);
  return is_whole.value_or(false);
}

Arguments with_explicit_arguments(const Arguments& command) {
  CommandLine line = find_engine_command(command).value_or(CommandLine());
  const Engine engine(line.caller, nullptr);
  read_options_with(engine, line);
  Arguments words = command;
  if (line.is_apptainer() || !line.rest.empty() || line.value_of("--entrypoint")) return words;
  std::ranges::move(engine.find_image(line.image).value_or(Image()).command,
                    std::back_inserter(words));
  return words;
}

}  // namespace jitprobe::container
