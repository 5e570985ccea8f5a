#pragma once

#include "cuda/frameworks/places.h"
#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Whether a place advises this finding, for the release that is installed, and with something that
// the process does not have already.
bool suits(const Timeline& timeline, const Place& place, FindingId id, int pid);

// The place that advises this finding on a segment. Null if none does.
const Place* advising_place(const Timeline& timeline, const Segment& segment, FindingId id);

// The first that advises it on a function outside the samples' stacks.
const Place* advising_place(const Timeline& timeline, Text file, Text function, FindingId id,
                            int pid);

std::string describe_untried(const Framework& framework);

// Puts what a place says in the stead of the rule's own title and fix.
void take_advice(Finding& finding, const Place& place, bool with_lines = true);

}  // namespace jitprobe::analysis
