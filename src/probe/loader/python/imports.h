// Records when CPython's main thread imports, and what, without running any Python.
//
// An import shows as the opening of a .pyc file, or of a zip archive of modules. The time since the
// previous one was spent importing if a module's body is still on the stack, or if it was very
// short. What a package does after its last import cannot be told from the program's own code.
#pragma once

#include "probe/common/objects.h"

namespace jitprobe::probe {

// The address that the interpreter is to call for libc's open64.
uintptr_t wrap_python_open(const LoadedObject& python, uintptr_t function);

// The module whose import is running on this thread; empty if none is. It also records the
// import up to now.
std::string_view module_being_imported();

}  // namespace jitprobe::probe
