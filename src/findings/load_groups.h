// What the rules about images share: one finding for all loads of a file, and words for them.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

using LoadGroup = std::vector<const Load*>;

std::map<Text, LoadGroup> group_by_owner(const Timeline& timeline,
                                         const std::function<bool(const Load&)>& wanted);

std::string owner_or_unknown(const Load& load);

// "libfoo.so", "an image that myapp loaded from memory" or "an unknown image".
std::string subject_of(const Load& load);

// What the trace says of the images, each once.
std::vector<const trace::ImageContent*> contents_of(const Timeline& timeline,
                                                    const LoadGroup& group);

// "24 kernels (heavy.cu)"; the number of modules where kernels could not be counted.
std::string describe_code(const Timeline& timeline, const LoadGroup& group);

bool is_compiling(const Timeline& timeline, const Load& load);

// "compiled 3 kernels (a.cu), and read 1 module from its cache".
std::string describe_jit(const Timeline& timeline, const LoadGroup& group);

std::vector<size_t> jit_spans_of(const LoadGroup& group);

// Whether it is PTX that a library made during the run, which its users cannot build otherwise.
bool is_made_at_run_time(const Load& load);

// How to give the image machine code for the GPUs that it lacks.
Fix advise_rebuild(const Timeline& timeline, const Load& load);

// "CUDA_CACHE_DISABLE=1", as the process saw it.
std::string assignment_seen(const Process& process, Text variable);

// The variable that had the driver compile the load, whatever it holds. Empty if none did.
Text forcing_variable(const Timeline& timeline, const Load& load);

// Whether a variable made the driver ignore machine code and its cache.
bool is_forced(const Timeline& timeline, const Load& load);

}  // namespace jitprobe::analysis
