// The steps of build_timeline, in their order.
#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Fills in processes, and a span for each span.
void read_records(Timeline& timeline);

// Makes all that a compiler and its children do one span.
void fold_compiler_processes(Timeline& timeline);

// Keeps one span for a call that both sources saw, and finds the threads of CUPTI's own records.
void merge_sources(Timeline& timeline);

// Names the debugger, and adds its own start and its stops at library loads.
void add_debugger_spans(Timeline& timeline);

// On the critical path, what only samples show of the debugger's own processes and libraries.
void mark_debuggers_work(Timeline& timeline);

// Adds what came before the program in a container.
void add_container_spans(Timeline& timeline);

// Adds the compiles that clues point to, in the processes whose driver calls were not seen.
void add_inferred_compiles(Timeline& timeline);

// Sorts the spans and sets their parents.
void nest_spans(std::vector<Span>& spans);

// Adds a load around the JIT that no documented call explains, and nests the spans anew.
void add_hidden_loads(Timeline& timeline);

// The driver or compiler call in which this span happened.
std::optional<size_t> enclosing_call(const Timeline& timeline, const Span& span);

// Whether a call into the JIT library was a compile, for all that the call itself shows.
bool looks_like_compile(const Span& call);

// Fills in loads and owners, and decides which calls into the JIT library were compiles.
void find_module_loads(Timeline& timeline);

// For find_module_loads: where the sources disagree on a load's JIT, takes the loader's spans from
// it.
void let_cupti_decide(Timeline& timeline, Load& load);

// These are in activities/.
void find_critical_path(Timeline& timeline);
void find_unsampled_path(Timeline& timeline);
void mark_unlisted_tuning(Timeline& timeline);
void find_process_roles(Timeline& timeline);
void mark_repeated_imports(Timeline& timeline);

}  // namespace jitprobe::analysis
