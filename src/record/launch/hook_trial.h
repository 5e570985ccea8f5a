// Tries whether the loader source's two undocumented hooks hold on the driver that a run used.
//
// If they do not, a compile could pass unseen, and the report must not claim that there was none.
// So a helper compiles a tiny kernel under the probe, with a cache of its own. That takes a few
// tenths of a second, after the start that is being measured. A success is remembered.
#pragma once

#include "trace/recording.h"

namespace jitprobe::launch {

// The hidden command that the helper runs.
inline constexpr std::string_view hook_trial_command = "compile-for-hook-trial";

// `target_is_running` keeps the helper from making a context, which takes GPU memory.
void add_hook_trials(trace::Recording& recording, bool target_is_running);

}  // namespace jitprobe::launch
