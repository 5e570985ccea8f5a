// Look-ups among the target's libraries. They avoid dladdr, which waits for any running
// constructor and scans a whole symbol table.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace jitprobe::probe {

struct LoadedFile {
  const char* name;  // Empty for the executable.
  uintptr_t base;
};

std::optional<LoadedFile> find_file_holding(uintptr_t address);

std::optional<LoadedFile> find_file_named(std::string_view prefix);

// The innermost address on the stack outside the driver, CUPTI and the probe; 0 if there is none.
uintptr_t find_caller_of_driver();

}  // namespace jitprobe::probe
