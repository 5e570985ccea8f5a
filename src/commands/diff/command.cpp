#include "commands/common/command.h"

#include "commands/common/blind_gate.h"
#include "commands/common/flags.h"
#include "commands/common/gate.h"
#include "commands/common/outputs.h"
#include "commands/common/rerun.h"
#include "commands/diff/difference.h"
#include "commands/diff/report.h"
#include "findings/catalogue.h"
#include "findings/diagnosis.h"
#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "record/collect/saved_trace.h"
#include "render/chart.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::diff {
namespace {

double parse_percentage(const std::string& text) {
  std::string_view rest = text;
  const double percent = consume_number<double>(rest).value_or(-1);
  if (rest == "%" && percent >= 0 && percent <= 1e6) return percent;
  throw Error(format("'{}' is not a percentage such as 10%", text));
}

bool has_regressed(const Difference& difference, double percent) {
  if (has_failed(difference.after)) {
    tell("--fail-on-regression: B failed or is incomplete");
    return true;
  }
  if (has_failed(difference.before))
    throw Error("--fail-on-regression: A failed or is incomplete, so it is no baseline");
  if (to_seconds(difference.after.total) <=
      to_seconds(difference.before.total) * (1 + percent / 100))
    return false;
  tell(format("--fail-on-regression: B takes more than {}% longer than A", percent));
  return true;
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(paths);
    flags.option("--fail-on-regression", "PERCENT",
                 "Exit with 1 if B is slower than A by more than this, such as 10%",
                 [&](const std::string& text) { allowed_percent = parse_percentage(text); });
    gate.add_fail_on(flags, analysis::ids_of_diff());
    outputs.add_flags(flags);
    outputs.add_perfetto_flag(flags);
  }

  int execute() {
    if (paths.size() != 2)
      throw Error("diff needs two traces. Record each with: jitprobe -o TRACE -- COMMAND");
    outputs.open(paths);

    const trace::Trace a = collect::open_saved_trace(paths[0]);
    const trace::Trace b = collect::open_saved_trace(paths[1]);
    advise_for_machine_of(b.header);
    const auto difference = find_difference(analysis::diagnose(a), analysis::diagnose(b));
    outputs.write({.document = to_document(difference, paths[0], paths[1]),
                   .json = [&] { return to_json(difference); },
                   .charts =
                       [&] {
                         return std::vector{render::chart_of(a, "A"), render::chart_of(b, "B")};
                       }});
    const bool has_finding = gate.trips(difference.findings) ||
                             fails_blind(gate, difference.after) ||
                             fails_blind(gate, difference.before);
    const bool regressed = allowed_percent && has_regressed(difference, *allowed_percent);
    return has_finding || regressed ? exit_code::gate_tripped : exit_code::success;
  }

  Arguments paths;
  std::optional<double> allowed_percent;
  Outputs outputs{os::standard_output};
  Gate gate;
};

}  // namespace

extern const Command definition{
    .name = "diff",
    .summary = "Explain the difference between two traces",
    .usage = "jitprobe diff [OPTIONS] A B",
    .description = "Explains the difference between the starts in two traces.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::diff
