// Stands in for libnvidia-ptxjitcompiler.
#include <chrono>
#include <thread>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __cuda_CallJitEntryPoint(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  return 0;
}
