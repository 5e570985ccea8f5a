#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/intervals.h"

namespace jitprobe::analysis {

enum class FindingId : uint8_t {
#define JITPROBE_FINDING(name) name,
#include "findings/all_findings.inc"
#undef JITPROBE_FINDING
};

struct VariableChange {
  std::string name;
  std::optional<std::string> value;  // Without one, it is unset,
  bool is_folder = false;            // unless any folder that lasts will do.
  bool is_added = false;             // The value goes after the words that it has already.
};

struct HiddenPackage {
  std::string package;
  std::string distribution;
};

// What `compare --fixes` lays over the unedited program, besides a fix's variables.
struct Overlay {
  std::vector<std::string> arguments;
  std::string launcher;      // The program or module that takes them.
  std::string python;        // Lines for each Python process, which it runs as it starts,
  std::string after_import;  // or when it has imported this module.
  std::vector<HiddenPackage> hidden;
  std::string advice;                 // These two say what the user is to change for the same
  std::vector<std::string> commands;  // effect, if the fix's own words offer a choice.
  bool may_change_results = false;
};

struct Fix {
  std::string advice;
  std::vector<std::string> commands;  // Shell lines or flags, ready to paste.
  std::string risk;
  std::vector<VariableChange> variables;  // If they are all that it takes, for `compare --fixes`.
  std::string bake_command;               // What does the same without a rebuild.
  std::string quick_advice;         // A cure that takes less time than the fix, and so comes first,
  std::string warm_command;         // by this command.
  std::string bake_time;            // How long the bake_command takes, if that can be estimated.
  std::string alternative;          // A sentence for those whom the fix does not suit,
  std::string alternative_command;  // and a line that may go with it.
  Overlay overlay;
  bool makes_fatbin = false;  // Which the program has to load in place of the owner.
};

// The last line of a report.
struct NextStep {
  std::string purpose;  // Follows "Next,".
  std::string command;
};

struct Finding {
  enum class Kind : uint8_t {
    failure,    // Something did not work.
    avoidable,  // The fix saves this time.
    recurring,  // It makes the time of another finding come back on every start.
    cost,       // Time, but the user may have no way to save it.
    needed,     // Time for which no change is known that suits this program.
    mistake,    // Costs nothing by itself.
  };

  FindingId id{};
  Kind kind = Kind::avoidable;
  std::string owner;  // The file, folder or variable at fault; "unknown" if it is.
  std::string title;
  std::string evidence;
  Fix fix;
  bool observed = true;          // If not, it is inferred.
  std::vector<size_t> spans;     // Indexes of the spans in which its time went.
  Nanos time{};                  // How long any of those spans ran during start-up.
  Nanos later_time{};            // The same after start-up.
  bool is_gated = false;         // --fail-on names it.
  bool is_implied = false;       // A more exact finding covers it, so only JSON and gates have it.
  std::vector<size_t> ranks;     // In a report on many traces: those that have it, by their index.
  std::string where;             // The user's line.
  std::optional<NextStep> next;  // If that is not to apply the fix and measure again.
  bool is_hidden_by_cache = false;  // A start with an empty cache would take longer.
  bool is_owner_in_evidence = false;
  std::optional<double> share;      // Of the start, for its time then and later.
  std::optional<FindingId> cause;   // Of a finding that has much of the same time, and led to it.
  std::vector<Interval> intervals;  // Its time on the critical path, if it is about activities.

  Nanos total_time() const { return time + later_time; }
};

using Findings = std::vector<Finding>;

// The most important first: failures, then the time at stake, and a cause before its effect.
void sort_findings(Findings& findings);

// Where two files of one name have findings, their titles get enough of the path to differ.
void tell_namesakes_apart(Findings& findings);

inline bool is_jit(const Finding& finding) {
  return finding.id == FindingId::jit || finding.id == FindingId::jit_by_design;
}

inline bool has_finding(const Findings& findings, FindingId id) {
  return std::ranges::count(findings, id, &Finding::id) != 0;
}

inline bool has_failure(const Findings& findings) {
  return std::ranges::count(findings, Finding::Kind::failure, &Finding::kind) != 0;
}

inline constexpr std::string_view unknown_owner = "unknown";

}  // namespace jitprobe::analysis
