#include "commands/common/command.h"

#include "commands/common/blind_gate.h"
#include "commands/common/gate.h"
#include "commands/common/launch_flags.h"
#include "commands/common/outputs.h"
#include "commands/compare/container.h"
#include "commands/compare/experiments.h"
#include "commands/compare/fixes/search.h"
#include "commands/compare/jit_verdict.h"
#include "commands/compare/report.h"
#include "findings/catalogue.h"
#include "jitprobe/contract.h"
#include "record/launch/debugger.h"
#include "record/launch/launcher.h"
#include "record/launch/named_files.h"
#include "record/launch/until.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace std::chrono_literals;

struct Choice {
  std::vector<Variant> extra;
  std::vector<std::string> only;
  bool eager = false;
  bool tries_fixes = false;
};

std::vector<Variant> choose_variants(Choice choice, Schedule& schedule) {
  std::vector<Variant> variants = standard_variants();
  if (choice.tries_fixes && std::ranges::count(choice.only, variant_name::as_is) == 0)
    choice.only.emplace_back(variant_name::as_is);
  schedule.drops_needless_variants = choice.only.empty();
  variants.push_back(eager_variant());
  for (const Variant& variant : choice.extra) {
    if (std::ranges::count(variants, variant.name, &Variant::name) != 0)
      throw Error(format("there is already a variant named {}", variant.name));
    variants.push_back(variant);
  }
  const std::vector<std::string> names = transformed(variants, &Variant::name);
  for (const std::string& name : choice.only) {
    if (std::ranges::count(names, name) == 0)
      throw Error(format("--only: '{}' is none of {}", name, listed(names)));
  }
  std::erase_if(variants, [&](const Variant& variant) {
    if (variant.name == variant_name::eager && choice.eager) return false;
    if (choice.only.empty()) return variant.name == variant_name::eager;
    return std::ranges::count(choice.only, variant.name) +
               std::ranges::count(choice.extra, variant.name, &Variant::name) ==
           0;
  });
  return variants;
}

void add_variant_flags(Flags& flags, Choice& choice) {
  flags.option("--only", "NAME,...",
               "Of as-is, cold, warm, cache-disabled, jit-disabled, forced-jit, all-cold and "
               "all-warm, run only these",
               [&](const std::string& list) {
                 std::ranges::move(split(list + ',', ','), std::back_inserter(choice.only));
               });
  flags.flag("--eager", "Add a variant with eager loading", choice.eager);
  flags.option("--variant", "NAME:VAR=VALUE,...", "Add a variant with these variables",
               [&](const std::string& text) { choice.extra.push_back(parse_variant(text)); });
  if constexpr (on_windows) {
    flags.option("--debugger", "TOOL", "Needs Linux", [](const std::string& /*tool*/) {
      throw Error(
          "it needs Linux. To record a launch from Visual Studio, see "
          "docs/windows.md");
    });
  } else {
    flags.option(
        "--debugger", "TOOL", "Add a variant under gdb, cuda-gdb or compute-sanitizer",
        [&](const std::string& tool) {
          launch::check_debugger(tool);
          choice.extra.push_back({.name = std::string(variant_name::debugger), .debugger = tool});
        });
  }
}

struct Options {
  explicit Options(Flags& flags) : parsed(flags) {
    add_variant_flags(flags, choice);
    flags.flag("--fixes",
               "Try the fixes on the unedited program, and print a plan of those that help",
               choice.tries_fixes);
    flags.option("--request", "COMMAND",
                 "With --fixes and --until: run this twice when it is ready, and count both times",
                 plan.request);
    flags.option("--time-limit", "DURATION",
                 "For all runs of --fixes; by default 20 starts' time, and at least 2m",
                 [&](const std::string& text) { schedule.time_limit = parse_duration(text); });
    flags.option("--runs", "N",
                 "Runs of each variant; by default 2 to 20, until the result is clear",
                 [&](const std::string& text) { schedule.runs = parse_count(text, 1000); });
    flags.option("--timeout", "DURATION",
                 "Give a variant up when one run takes this long; by default 5m",
                 [&](const std::string& text) { plan.timeout = parse_duration(text); });
    flags.option("--until", "END",
                 format("Stop each run at {} or a duration", launch::kinds_of_until),
                 [&](const std::string& text) { plan.until = launch::parse_until(text); });
    add_launch_flags(flags, plan);
    gate.add_fail_on(flags, analysis::ids_of_diff());
    outputs.add_flags(flags);
    flags.command_line(plan.command);
  }

  void check_options_of_fixes() const {
    if (!choice.tries_fixes && (!plan.request.empty() || schedule.time_limit))
      throw Error("--request and --time-limit are for --fixes");
    if (!plan.request.empty() && on_windows) throw Error("--request needs Linux");
    if (!plan.request.empty() && !plan.until.is_before_exit())
      throw Error(
          "--request needs an --until that says when the server is ready, such as port:8000");
    if (choice.tries_fixes && plan.skips_samples)
      throw Error("--fixes takes its candidates from the samples, so it cannot have --no-samples");
  }

  // Returns the signal that interrupted them, or 0.
  int run_all(Comparison& comparison) {
    if (!choice.tries_fixes) return run_experiments(plan, schedule, comparison);
    if (!schedule.is_quiet)
      tell("--fixes runs the program many times, so whatever it writes is written again");
    if (comparison.variants.size() == 1) {
      comparison.variants.clear();
    } else if (const int signal = run_experiments(plan, schedule, comparison)) {
      return signal;
    }
    // CUPTI slows a start, and the plan's times are to be those that the user will see.
    if (parsed.words_of("--source").empty()) plan.sources = launch::Sources::loader_or_cupti;
    return find_plan(plan, schedule, comparison);
  }

  int execute() {
    check_options_of_fixes();
    Comparison comparison{.command = plan.shown_command(),
                          .users_cache = cache::find_location(plan.environment.views())};
    for (Variant& variant : choose_variants(choice, schedule))
      comparison.variants.push_back({std::move(variant)});
    outputs.open(launch::files_named_by(plan));
    schedule.is_quiet = outputs.is_quiet();
    std::unique_ptr<os::TemporaryFolder> mounted;
    if constexpr (!on_windows) mounted = prepare_container(plan, comparison.users_cache);
    const int signal = run_all(comparison);
    mounted.reset();
    conclude(comparison);
    outputs.write(
        {.document = to_document(comparison), .json = [&] { return to_json(comparison); }});
    if (signal != 0) launch::end_by_signal(signal);
    if (gate.trips(comparison.findings)) return exit_code::gate_tripped;
    if (!gate.is_set()) return exit_code::success;
    if (comparison.baseline() == nullptr)
      throw Error("no variant worked, so the gate could not be checked");
    if (comparison.has_only_clues() && comparison.depends_on_jit &&
        std::ranges::all_of(gate.ids(), shows_in_clues))
      return exit_code::success;
    return fails_blind(gate, comparison.baseline()->typical_run()) ? exit_code::gate_tripped
                                                                   : exit_code::success;
  }

  launch::LaunchPlan plan{.timeout = 5min,
                          .stop_at_until = true,
                          .sources = launch::Sources::loader_and_cupti_if_allowed};
  const Flags& parsed;
  Choice choice;
  Schedule schedule;
  Outputs outputs{os::standard_output};
  Gate gate;
};

}  // namespace

extern const Command definition{
    .name = "compare",
    .summary = "Prove the cause by experiment: cold, warm, each JIT variable, a debugger",
    .usage = "jitprobe compare [OPTIONS] -- COMMAND [ARGUMENTS...]",
    .description =
        "Proves the cause of a slow start: runs the program many times, with each kind of "
        "cache and JIT variable.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::compare
