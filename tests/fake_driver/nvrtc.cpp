#include "setup_calls.h"

int nvrtcCompileProgram(void* /*program*/, int /*count*/, void* /*options*/) { return 0; }
