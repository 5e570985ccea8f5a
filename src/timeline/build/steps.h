// The steps of build_timeline, in their order.
#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Fills in processes, and a work for each span.
void pair_records(Timeline& timeline);

// Makes all that a compiler and its children do one work.
void fold_compiler_processes(Timeline& timeline);

// Keeps one work for a call that both sources saw, and finds the threads of CUPTI's own records.
void merge_sources(Timeline& timeline);

// Names the debugger, and adds its own start and its stops at library loads.
void find_debugger_work(Timeline& timeline);

// Sorts the works and sets their parents.
void nest_works(std::vector<Work>& works);

// Adds a load around the JIT that no documented call explains, and nests the works anew.
void add_hidden_loads(Timeline& timeline);

// The driver or compiler call in which this work happened.
std::optional<size_t> enclosing_call(const Timeline& timeline, const Work& work);

// Whether a call into the JIT library was a compile, for all that the call itself shows.
bool looks_like_compile(const Work& call);

// Fills in loads and owners, and decides which calls into the JIT library were compiles.
void trace_loads(Timeline& timeline);

// For trace_loads: where the sources disagree on a load's JIT, takes the loader's works from it.
void let_cupti_decide(Timeline& timeline, Load& load);

}  // namespace jitprobe::analysis
