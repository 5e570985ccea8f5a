// Entries as people and traces write them.
#pragma once

#include <string>

#include "cuda/image/selection.h"

namespace jitprobe::image {

std::string entry_name(const Entry& entry);  // "sm_90" or "compute_80"

// Reads a trace's list of entries. Nothing if any of them cannot be read.
Entries parse_entries(std::string_view text);

// The same for each input of a device link that has any.
std::vector<Entries> parse_link_inputs(std::string_view text);

// "machine code for sm_75 and sm_80, and PTX for compute_80".
std::string describe_entries(Entries entries);

}  // namespace jitprobe::image
