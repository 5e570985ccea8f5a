// The GPUs and driver of this machine, found without initialising CUDA.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cuda/arch/arch.h"

namespace jitprobe::driver {

struct Gpu {
  std::string name;
  cuda::Arch arch;
  bool lacks_persistence = false;
};

struct Machine {
  std::vector<Gpu> gpus;
  int cuda_version = 0;  // 0 without a working driver.

  std::set<cuda::Arch> architectures() const {
    std::set<cuda::Arch> all;
    for (const Gpu& gpu : gpus) all.insert(gpu.arch);
    return all;
  }
};

// Asks NVML.
Machine query_machine();

// From libcuda, which a container may have without NVML. Zero if there is no driver.
int query_cuda_version();

struct MemoryUse {
  int pid = 0;
  std::string name;
  uint64_t bytes = 0;
};

// Asks NVML about the GPU at this PCI address. The first, with pid 0, is the sum; the processes
// that NVML can name follow, the largest first. Empty if it cannot tell.
std::vector<MemoryUse> query_memory_use(const std::string& bus);

// The version of the kernel module, such as "580.65.06"; empty if none is loaded.
std::string kernel_module_version();

struct ClosedDevice {
  std::string_view path;
  int error = 0;
};

// The first of the driver's files in /dev that this process may not use, if there is one.
ClosedDevice find_closed_device();

// Every distinct libcuda.so.1 on the loader's search path, in its order, without links.
std::vector<std::string> installed_drivers();

}  // namespace jitprobe::driver
