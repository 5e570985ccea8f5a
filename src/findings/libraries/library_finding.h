// What `library-not-found`, `wrong-library` and `cpu-fallback` share.
#pragma once

#include <functional>

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

// For what the user adds. Nothing else is in it, so it hides no other library.
inline constexpr Text own_library_folder = "~/.local/lib/added";

Finding missing_library_finding(const trace::LibraryFault& fault);
Finding wrong_library_finding(const trace::LibraryFault& fault);

Finding library_finding(const trace::LibraryFault& fault);

// A program may try several names for one library. This is the most telling of the wanted faults,
// or null.
const trace::LibraryFault* choose_fault(
    const Timeline& timeline, const std::function<bool(const trace::LibraryFault&)>& is_wanted);

// Those of the run that have this id.
Findings find_library_findings(const Timeline& timeline, FindingId id);

}  // namespace jitprobe::analysis
