#include "os/process/proc.h"
#include "os/process/spawn.h"
#include "os/windows/win32.h"

namespace jitprobe::os {

std::string own_executable() { return file_of_module(GetCurrentProcess(), nullptr); }

int own_pid() { return static_cast<int>(GetCurrentProcessId()); }

}  // namespace jitprobe::os
