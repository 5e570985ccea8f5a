// Stands in for a framework's library, which reaches cuDNN through two functions of its own.
#include "setup_calls.h"

extern "C" {
[[gnu::noinline]] int build_plan() { return cudnnBackendFinalize(nullptr) + 1; }
int attention_forward() { return build_plan() + 1; }
}
