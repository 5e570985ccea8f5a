// Reads 64-bit Windows executables and DLLs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cuda/image/bytes.h"

namespace jitprobe::image {

bool is_pe(Bytes file);

// The processor that it is built for.
uint16_t machine_of_pe(Bytes file);

// An address here is relative to where the file is loaded.
std::optional<uint64_t> pe_offset_of_address(Bytes file, uint64_t address);
std::optional<uint64_t> pe_address_of_offset(Bytes file, uint64_t offset);

// The names of the DLLs that it imports, delay-loaded ones included.
std::vector<std::string> read_pe_imports(Bytes file);

}  // namespace jitprobe::image
