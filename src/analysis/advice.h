#pragma once

#include "analysis/finding.h"
#include "image/entry.h"

namespace jitprobe::analysis {

// "-gencode arch=compute_90,code=sm_90", for each.
std::string gencode_flags(const std::vector<image::Arch>& gpus);

// How the file's user, who may not be its author, gets machine code for `gpus` into it.
Fix advise_machine_code(std::string_view path, const std::vector<image::Arch>& gpus,
                        bool can_be_warmed);

// Whether the file belongs to NVIDIA or a framework that users install rather than build.
bool is_third_party(std::string_view path);

Fix advise_other_cache();
Fix advise_larger_cache(uint64_t limit);

// `storage` is as in trace::CacheState.
Finding ephemeral_cache_finding(std::string_view folder, std::string_view storage);

Fix advise_unset(std::string_view variable, std::string_view risk = {});

std::string export_command(std::string_view variable, std::string_view value);

}  // namespace jitprobe::analysis
