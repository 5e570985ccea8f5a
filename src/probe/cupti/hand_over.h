// Leaves CUPTI to a program that wants it for itself, as torch.profiler does.
//
// CUPTI has one subscriber and one set of buffers. And once a copy of libcupti has been used, no
// other copy in the process can be, even after cuptiFinalize. So the probe uses the copy that the
// program would use, and lets go of it at the program's first call. On Windows nothing documented
// shows that call, so there the probe only stays out of a program that has CUPTI loaded.
#pragma once

#include "probe/common/buffer.h"

namespace jitprobe::probe {

// Appends the path of the libcupti to use. False if there is none, or if the program is using
// CUPTI already; `problem` then says why.
bool choose_cupti(Buffer& path, Buffer& problem);

// Has `let_go` called once, before the program's first call into the libcupti that the probe has
// loaded. False if that cannot be arranged.
bool arrange_hand_over(void (*let_go)());

}  // namespace jitprobe::probe
