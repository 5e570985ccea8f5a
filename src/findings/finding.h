#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "support/time.h"

namespace jitprobe::analysis {

struct Fix {
  std::string advice;
  std::vector<std::string> commands;  // Shell lines or flags, ready to paste.
};

struct Finding {
  enum class Kind : uint8_t {
    failure,    // Something did not work.
    avoidable,  // The fix saves this time.
    recurring,  // It makes the time of another finding come back on every start.
    cost,       // Time, but the user may have no way to save it.
    mistake,    // Costs nothing by itself.
  };

  std::string_view id;
  Kind kind = Kind::avoidable;
  std::string owner;  // The file, folder or variable at fault; "unknown" if it is.
  std::string title;
  std::string evidence;
  Fix fix;
  bool observed = true;         // If not, it is inferred.
  std::vector<size_t> spans;    // Where its time went.
  Nanos time{};                 // In which any of those spans ran, within start-up
  Nanos later_time{};           // and after it.
  bool is_never_minor = false;  // Small as its time is: a warm cache hides it, or a gate names it.
  bool is_implied = false;      // By a more exact finding. Only JSON and gates have it.
  std::vector<size_t> ranks;    // In a report on many traces: those that have it, by their index.
};

using Findings = std::vector<Finding>;

// The most important first.
inline void sort_findings(Findings& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(finding.kind, -finding.time - finding.later_time);
  });
}

inline bool is_jit(const Finding& finding) {
  return finding.id == "jit" || finding.id == "jit-by-design";
}

inline bool has_failure(const Findings& findings) {
  return std::ranges::count(findings, Finding::Kind::failure, &Finding::kind) != 0;
}

inline constexpr std::string_view unknown_owner = "unknown";

}  // namespace jitprobe::analysis
