// A user's own CUDA_INJECTION64_PATH tool, which holds cuInit up.
#include <unistd.h>

#include <cstdio>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjection() {
  std::puts("injected");
  usleep(1'200'000);
  return 1;
}
