#pragma once

namespace jitprobe::os {

// Whether the process's main thread is blocked on a listening socket, as an idle server's is.
// False where /proc does not tell.
bool is_waiting_for_clients(int pid);

}  // namespace jitprobe::os
