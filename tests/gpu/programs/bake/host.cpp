// Prints the first error and the bits that both modules computed. With SHOW_REGISTERED set, it
// first prints the entries of each container that the runtime is given, which needs no GPU.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "../../../fat_binary_entries.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void launch_first(float* values);
void launch_second(float* values);
int cudaMalloc(float** memory, size_t size);
int cudaMemset(void* memory, int value, size_t size);
int cudaMemcpy(void* to, const void* from, size_t size, int kind);
int cudaGetLastError();
void* __real___cudaRegisterFatBinary(const char* const* wrapper);
}
// NOLINTEND(readability-identifier-naming)

namespace {

void show_container(const char* container) {
  std::printf("registered");
  for (const FatBinaryEntry& entry : entries_of(container))
    std::printf(" %s_%u", entry.is_cubin() ? "sm" : "compute", entry.architecture);
  std::printf("\n");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void* __wrap___cudaRegisterFatBinary(const char* const* wrapper) {
  if (std::getenv("SHOW_REGISTERED") != nullptr) show_container(wrapper[1]);
  return __real___cudaRegisterFatBinary(wrapper);
}

// The exception passes through the unwind tables, which lie behind the containers.
extern "C" void run_and_throw() {
  constexpr int default_copy = 4;
  std::array<uint32_t, 32> bits{};
  float* values = nullptr;
  int error = cudaMalloc(&values, sizeof bits);
  if (error == 0) {
    cudaMemset(values, 0, sizeof bits);
    launch_first(values);
    launch_second(values);
    error = cudaGetLastError();
    cudaMemcpy(bits.data(), values, sizeof bits, default_copy);
  }
  std::printf("error %d\n", error);
  for (const uint32_t word : bits) std::printf("%x ", word);
  throw std::runtime_error("caught");
}
