// The fixes that `compare --fixes` can try on the unedited program.
#pragma once

#include "findings/diagnosis.h"

namespace jitprobe::analysis {

// A finding whose fix has one way to be applied: its advice and commands are those of that way.
using Candidate = Finding;

// The largest first, but a bake last, since it takes long. Whoever `has_changes` to make anyway
// will take a small gain too.
std::vector<Candidate> find_candidates(const Diagnosis& start, bool has_changes = false);

inline bool is_bake(const Candidate& candidate) { return !candidate.fix.bake_command.empty(); }

// The finding with the most time that a filled cache would spare. Null if none has much.
const Finding* find_cacheable_cost(const Diagnosis& start);

// What tells one change from another. One that only takes an option out of a command has no lines.
inline std::vector<std::string> lines_of(const Candidate& change) {
  return change.fix.commands.empty() ? std::vector{change.fix.advice} : change.fix.commands;
}

}  // namespace jitprobe::analysis
