// What changed between two starts, and which of it explains the time.
#pragma once

#include "findings/diagnosis.h"

namespace jitprobe::commands::diff {

// What a Change can be about, besides a variable or a file. These names are part of the JSON.
namespace fact {
inline constexpr const char* cache_folder = "cache folder";
inline constexpr const char* driver = "driver";
inline constexpr const char* gpu = "GPU";
inline constexpr const char* debugger = "debugger";
inline constexpr const char* command = "command";
}  // namespace fact

struct Change {
  std::string what;
  std::optional<std::string> before;
  std::optional<std::string> after;
};

struct Difference {
  analysis::Diagnosis before;
  analysis::Diagnosis after;
  std::vector<Change> changes;
  std::vector<std::string> libraries_removed;
  std::vector<std::string> libraries_added;
  std::vector<std::string> explanation;
  analysis::Findings findings;       // Those that only `after` has, and changing-input.
  analysis::Findings gone_findings;  // Those that only `before` has.
};

Difference find_difference(analysis::Diagnosis before, analysis::Diagnosis after);

// Whether the start met an error or was cut short, so that its time says nothing.
bool has_failed(const analysis::Diagnosis& diagnosis);

}  // namespace jitprobe::commands::diff
