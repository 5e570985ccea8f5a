// Stands in for libnvidia-ptxjitcompiler. Operation 1 compiles, for as many milliseconds as follow.
// It sleeps meanwhile, unless FAKE_COMPILER_SPINS is set.
#include <chrono>
#include <cstdarg>
#include <cstdlib>
#include <thread>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __cuda_CallJitEntryPoint(int operation, ...) {
  va_list rest;
  va_start(rest, operation);
  const int milliseconds = operation == 1 ? va_arg(rest, int) : 0;
  va_end(rest);
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  if (std::getenv("FAKE_COMPILER_SPINS") == nullptr)
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  while (std::chrono::steady_clock::now() < end) {
  }
  return 0;
}

// What a driver on which the probe's hook does not hold might call it.
extern "C" [[gnu::alias("__cuda_CallJitEntryPoint")]] int renamed_entry_point(int operation, ...);
