// ptxas reads all of a file even for one kernel, and with --compile-only it compiles all of it. To
// measure a kernel alone, the others are emptied.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::repro {

struct KernelBody {
  std::string name;
  size_t begin = 0;  // Just inside its braces.
  size_t end = 0;
};

std::vector<KernelBody> find_kernel_bodies(std::string_view ptx);

// The others stay as kernels that do nothing, since code may refer to them. PTX with debug data
// stays as it is, because that refers to places in every body.
std::string with_only_kernel(std::string_view ptx, const std::vector<KernelBody>& bodies,
                             std::string_view name);

}  // namespace jitprobe::repro
