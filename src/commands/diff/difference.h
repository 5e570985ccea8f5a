// What changed between two starts, and which of it explains the time.
#pragma once

#include "findings/diagnosis.h"

namespace jitprobe::analysis {

struct Change {
  // A variable's or a file's name, or "cache folder", "driver", "GPU", "debugger" or "command".
  std::string what;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct Difference {
  Diagnosis before;
  Diagnosis after;
  std::vector<Change> changes;
  std::vector<std::string> libraries_removed;
  std::vector<std::string> libraries_added;
  std::vector<std::string> explanation;
  Findings findings;  // Those that only `after` has, and changing-input.
};

Difference find_difference(Diagnosis before, Diagnosis after);

// Whether the start met an error or was cut short, so that its time says nothing.
bool has_failed(const Diagnosis& diagnosis);

Finding changing_input_finding(const Finding& jit, std::string evidence);

}  // namespace jitprobe::analysis
