#include "commands/common/command.h"

#include "commands/common/blind_gate.h"
#include "commands/common/launch_flags.h"
#include "commands/report/report.h"
#include "commands/report/start_output.h"
#include "commands/run/progress.h"
#include "jitprobe/contract.h"
#include "os/files.h"
#include "record/launch/debugger.h"
#include "record/launch/launcher.h"
#include "record/launch/named_files.h"
#include "record/launch/rank.h"
#include "record/launch/until.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/redaction.h"

namespace jitprobe::commands::run {
namespace {

struct Result {
  launch::Ending ending;
  int own_code = exit_code::success;  // Counts only if the target succeeds.
};

// The saved trace stays as it was reported, unless the program stalled afterwards. Returns whether
// that trips the gate.
bool report_later_stalls(launch::Run& supervisor, trace::Recording& recording,
                         report::StartOutput& output) {
  trace::Close close = supervisor.close_trace();
  close.has_unread_files = !supervisor.complete(launch::Completion::Extent::later_stalls);
  recording.add(close);
  analysis::Diagnosis diagnosis = output.redacts
                                      ? analysis::diagnose(trace::redacted(recording.trace()))
                                      : analysis::diagnose(recording.trace());
  const Gate gate = output.gate.only(analysis::FindingId::later_stall);
  const bool is_blind = fails_blind(gate, diagnosis);
  std::erase_if(diagnosis.findings,
                [](const auto& finding) { return finding.later_time == Nanos{}; });
  if (!diagnosis.later_stalls.empty() ||
      has_finding(diagnosis.findings, analysis::FindingId::later_stall)) {
    recording.write_held_back();
    output.outputs.write_text(report::later_stalls_document(diagnosis));
  }
  return gate.trips(diagnosis.findings) || is_blind;
}

Result run_and_report(const launch::LaunchPlan& plan, os::OutputFile* trace_file,
                      report::StartOutput& output) {
  const auto launcher = launch::make_launcher();
  // Only a whole trace can be redacted, so then nothing is saved until start-up is over.
  trace::Recording recording(output.redacts ? nullptr : trace_file);
  const auto run = launcher->start(plan, recording);
  launch::Run& supervisor = *run;
  Result result;
  // Whatever fails from here on, the target runs to its end.
  try {
    Progress progress;
    supervisor.record([&] {
      if (!output.outputs.is_quiet() && !output.redacts) progress.tick(recording.trace());
    });
    trace::Close close = supervisor.close_trace();
    close.has_unread_files = !supervisor.complete(launch::Completion::Extent::everything);
    recording.add(close);
    if (output.redacts && trace_file != nullptr)
      trace_file->write(trace::redacted_lines(recording.trace()));
    if (output.present(recording.trace())) result.own_code = exit_code::gate_tripped;
    // The check's own words may be anything, so they stay out of the trace.
    if (!supervisor.check_failure().empty() && !output.redacts) tell(supervisor.check_failure());
    if (!supervisor.has_ended()) {
      recording.hold_back();
      supervisor.wait();
      if (report_later_stalls(supervisor, recording, output))
        result.own_code = exit_code::gate_tripped;
    }
    if (trace_file != nullptr) trace_file->check();
  } catch (const std::exception& error) {
    tell(error.what());
    result.own_code = exit_code::jitprobe_failed;
  }
  result.ending = supervisor.wait();
  if (result.ending.is_stuck)
    tell("the program was killed, but is stuck inside Linux, as on a mount or a device that hangs");
  if (const int error = result.ending.output_error) {
    tell("cannot pass the program's output on: " + describe_errno(error));
    result.own_code = exit_code::jitprobe_failed;
  }
  return result;
}

int exit_as_target_did(const Result& result) {
  const launch::Ending& ending = result.ending;
  if (ending.timed_out) return exit_code::timed_out;
  if (ending.stopped) return result.own_code;
  if (ending.signal != 0) launch::end_by_signal(ending.signal);
  return ending.status != 0 ? ending.status : result.own_code;
}

// With these, another run measures and judges the same thing.
Arguments measuring_options(const Flags& flags, const launch::Until& until) {
  Arguments words;
  if (!until.text.empty()) words = {"--until", until.text};  // That text has its masks.
  for (const char* name : {"--stop", "--timeout", "--debugger", "--source", "--no-samples",
                           "--crash-stack", "--fail-on", "--budget"})
    std::ranges::move(flags.words_of(name), std::back_inserter(words));
  return words;
}

struct Options {
  explicit Options(Flags& flags) : parsed(flags) {
    flags.option("-o,--output", "TRACE",
                 "Save the trace, for `jitprobe report`; %h is the host, %r the rank", trace_path);
    flags.option("--timeout", "DURATION", "End the program after this long, and exit with 124",
                 [&](const std::string& text) { plan.timeout = parse_duration(text); });
    flags.option(
        "--until", "END",
        format("End start-up at {} or a duration, and report then", launch::kinds_of_until),
        [&](const std::string& text) { plan.until = launch::parse_until(text); });
    flags.flag("--stop", "End the program where --until ends its start-up", plan.stop_at_until);
    if constexpr (!on_windows) {
      flags.option("--debugger", "TOOL", "Run it under gdb, cuda-gdb or compute-sanitizer",
                   [&](const std::string& tool) {
                     launch::check_debugger(tool);
                     plan.debugger = tool;
                   });
      flags.flag("--crash-stack", "Catch the signals of a crash, to name its function",
                 plan.records_crash_stack);
    }
    add_launch_flags(flags, plan);
    flags.command_line(plan.command);
    output.add_flags(flags);
  }

  int execute() {
    if (plan.stop_at_until && plan.until.text.empty())
      throw Error("--stop needs --until, to say where");

    if (plan.stop_at_until && output.gate.ids().contains(analysis::FindingId::later_stall))
      throw Error("--fail-on later-stall cannot see anything after --stop has ended the program");

    plan.options = measuring_options(parsed, plan.until);
    // A thousand ranks would print a thousand reports.
    if (launch::names_rank(trace_path) && launch::own_rank() != "0") output.outputs.keep_quiet();
    trace_path = launch::expand_place(trace_path);
    output.outputs.change_paths(launch::expand_place);
    std::vector<std::string> taken = launch::files_named_by(plan);
    std::optional<os::OutputFile> trace_file;
    if (!trace_path.empty()) {
      trace_file.emplace(trace_path);
      refuse_to_overwrite("-o", trace_path, taken);
      taken.push_back(trace_path);
    }
    output.outputs.open(taken);
    if (os::is_regular_file(trace_path)) output.trace_path = trace_path;
    const Result result = run_and_report(plan, trace_file ? &*trace_file : nullptr, output);
    // Dying by a signal runs no destructor, and they remove the files that stayed empty.
    trace_file.reset();
    output.outputs.close();
    return exit_as_target_did(result);
  }

  const Flags& parsed;
  launch::LaunchPlan plan;
  std::string trace_path;
  report::StartOutput output{os::standard_error};
};

}  // namespace

extern const Command definition{
    .name = "run",
    .summary = "Run a program and explain its start (the default)",
    .usage = "jitprobe [run] [OPTIONS] -- COMMAND [ARGUMENTS...]",
    .description =
        "Runs a program, and reports on stderr where its start went, why, and what to change.",
    .define = define_with<Options>,
    .exit_code_on_error = exit_code::jitprobe_failed};

}  // namespace jitprobe::commands::run
