// One file of the driver's cache. NVIDIA does not document it; this is its layout in driver 580:
//
//   u32 0x41, u64 size of the key, u64 size of the value, u64 hash
//   key:   the compiler's build date and time, "HOST64", the target, and the input
//   value: the cubin
//
// The driver's input is PTX in plain text. NVRTC and nvJitLink keep other inputs here too.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/image/device_code.h"

namespace jitprobe::cache {

struct Entry {
  std::string_view build;    // "Jul  7 202612:14:08"
  std::string_view request;  // The rest of the key.
  std::string_view target;   // "sm_90"
  std::string_view ptx;      // As `essential_ptx` gives it; empty for another input.
  std::string_view value;
};

// Nothing for a file that is cut, or has another layout.
std::optional<Entry> parse_entry(std::string_view file);

// PTX without what stands before its .version and after its last statement.
std::string_view essential_ptx(std::string_view text);

// Of the essential PTX, so it is the same for an entry and for the file that it is from.
size_t hash_of_ptx(std::string_view text);

// Those of all PTX in these modules that can be read.
std::set<size_t> ptx_hashes_of(const image::Modules& modules);

// Mangled. Empty if they cannot be read.
std::vector<std::string> kernels_of(const Entry& entry);

// "2026-07-07 12:14:08"
std::string describe_build(std::string_view build);

}  // namespace jitprobe::cache
