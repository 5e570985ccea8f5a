// Fixes that change a variable.
#pragma once

#include "cuda/variables/driver_settings.h"
#include "findings/finding.h"

namespace jitprobe::analysis {

Fix advise_other_cache();
Fix advise_larger_cache(uint64_t limit);
Fix advise_lazy_loading();

Fix advise_unset(std::string_view variable, std::string_view risk = {});

// These add a line to paste, and the same change for `compare --fixes`.
void add_setting(Fix& fix, std::string_view assignment);  // NAME=VALUE.
void add_unset(Fix& fix, std::string_view variable);
void add_lasting_folder(Fix& fix, std::string_view variable, std::string_view short_name);

// These two read the lines of `add_lasting_folder` back.
struct LastingFolder {
  std::string variable;
  std::string short_name;
};
std::optional<LastingFolder> read_lasting_folder(std::string_view line);
bool is_guard_of_folder(std::string_view line);

std::string export_command(std::string_view variable, std::string_view value);
std::string unset_command(std::string_view variable);

// Puts an item first in a list such as LD_PRELOAD. `word` is ready for the shell.
std::string prepend_command(std::string_view variable, std::string_view word);

// Has the loader look beside this library first.
std::string prefer_folder_of(std::string_view library);

// However the variable spells that folder.
std::string drop_from_library_path(std::string_view folder);

// "CUDA_CACHE_DISABLE=1"
std::string assignment_in(Variables variables, std::string_view name);

}  // namespace jitprobe::analysis
