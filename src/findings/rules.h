// One function for each kind of finding. To add one, write it in a file of this folder and list it
// here with the ids that it reports.
#pragma once

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

Findings find_driver_failure(const Timeline& timeline);
Findings find_stub_driver(const Timeline& timeline);
Findings find_old_driver(const Timeline& timeline);
Findings find_forks_after_init(const Timeline& timeline);
Findings find_out_of_memory(const Timeline& timeline);
Findings find_missing_builtins(const Timeline& timeline);
Findings find_load_errors(const Timeline& timeline);
Findings find_jit(const Timeline& timeline);
Findings find_jit_by_design(const Timeline& timeline);
Findings find_forced_jit(const Timeline& timeline);
Findings find_cache_trouble(const Timeline& timeline);
Findings find_bad_cache_place(const Timeline& timeline);
Findings find_duplicate_jit(const Timeline& timeline);
Findings find_runtime_compilers(const Timeline& timeline);
Findings find_extra_contexts(const Timeline& timeline);
Findings find_eager_loading(const Timeline& timeline);
Findings find_slow_libraries(const Timeline& timeline);
Findings find_slow_driver_init(const Timeline& timeline);
Findings find_misspelt_variables(const Timeline& timeline);
Findings find_debugger(const Timeline& timeline);
Findings find_incomplete(const Timeline& timeline);

// The load errors that a library expected and went on from. They are notes, not findings.
std::vector<std::string> describe_handled_errors(const Timeline& timeline);

struct Rule {
  Findings (*find)(const Timeline&);
  std::string_view ids;  // Between spaces.
};

inline constexpr auto rules = std::to_array<Rule>({
    {find_driver_failure, "driver-failed"},
    {find_stub_driver, "stub-driver"},
    {find_old_driver, "driver-too-old"},
    {find_forks_after_init, "forked-after-init"},
    {find_out_of_memory, "out-of-memory"},
    {find_missing_builtins, "nvrtc-builtins-missing"},
    {find_load_errors, "no-image ptx-too-new jit-disabled invalid-ptx no-jit-compiler"},
    {find_jit, "jit"},
    {find_jit_by_design, "jit-by-design"},
    {find_forced_jit, "forced-jit"},
    {find_cache_trouble, "cache-cold cache-stale cache-disabled cache-unwritable cache-too-small"},
    {find_bad_cache_place, "cache-slow cache-ephemeral"},
    {find_duplicate_jit, "duplicate-jit"},
    {find_runtime_compilers, "runtime-compiler"},
    {find_extra_contexts, "extra-contexts"},
    {find_eager_loading, "eager-loading"},
    {find_slow_libraries, "slow-library-load"},
    {find_slow_driver_init, "slow-driver-init"},
    {find_debugger, "debugger"},
    {find_misspelt_variables, "misspelt-variable"},
    {find_incomplete, "incomplete"},
});

}  // namespace jitprobe::analysis
