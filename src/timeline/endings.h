// How the processes of a run ended, where that was badly.
#pragma once

#include <string>

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// When the process exited with an error or crashed. A signal that asks it to end is neither.
std::optional<Nanos> time_of_failure(const Timeline& timeline, const Process& process);

// Whether the process, or else the whole run, failed or hung right after `time`.
bool led_to_failure(const Timeline& timeline, const Process& process, Nanos time);

// A CUDA process that failed under a launcher which does not use CUDA itself and tried no other.
const Process* find_failure_behind_launcher(const Timeline& timeline);

// A sentence for each CUDA process other than the target that failed.
std::vector<std::string> describe_failed_children(const Timeline& timeline);

// "python3 (pid 12)".
std::string name_of(const Process& process);

}  // namespace jitprobe::analysis
