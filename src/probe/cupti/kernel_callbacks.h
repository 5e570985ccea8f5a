// Switches the callbacks for launches and other calls about a kernel on and off.
//
// Only the first such call for a kernel can load it, but a callback slows every one. So they are on
// from each load or look-up until the program has settled on kernels that it has used before.
#pragma once

#include <cupti.h>

namespace jitprobe::probe {

// Registers a callback that is to be switched. It starts out on.
void add_kernel_callback(CUpti_SubscriberHandle owner, CUpti_CallbackId id);

// Turns them on, since a new kernel may follow.
void expect_new_kernels();

// For a call about a kernel that is not new.
void note_repeated_call();

// Keeps them on, so that the return of a call is seen. False if they are going off already.
bool hold_kernel_callbacks();
void release_kernel_callbacks();

}  // namespace jitprobe::probe
