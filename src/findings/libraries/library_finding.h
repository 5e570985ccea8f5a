// What `library-not-found`, `wrong-library` and `cpu-fallback` share.
#pragma once

#include <functional>

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

Finding missing_library_finding(const trace::LibraryFault& fault);
Finding wrong_library_finding(const trace::LibraryFault& fault);

inline Finding library_finding(const trace::LibraryFault& fault) {
  const bool is_missing = fault.file.empty() && fault.symbol.empty();
  return is_missing ? missing_library_finding(fault) : wrong_library_finding(fault);
}

// A program may try several names for one library. This is the most telling of the wanted faults,
// or null.
const trace::LibraryFault* choose_fault(
    const Timeline& timeline, const std::function<bool(const trace::LibraryFault&)>& is_wanted);

// Those of the run that have this id.
Findings find_library_findings(const Timeline& timeline, FindingId id);

}  // namespace jitprobe::analysis
