// CUPTI's callbacks around the watched driver calls.
#pragma once

#include "probe/common/buffer.h"

namespace jitprobe::probe {

// For the start of the first cuInit. On failure, `problem` says why.
bool subscribe_to_calls(Buffer& problem);

// The probe's own set-up is over, and the first cuInit goes on.
void note_init_start();

void unsubscribe_from_calls();

}  // namespace jitprobe::probe
