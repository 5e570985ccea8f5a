// Adds to a trace, from outside the target and after its run, what would be too slow or too risky
// to find out inside it. The report then needs neither this machine nor the binaries.
#pragma once

#include <functional>

#include "support/host.h"
#include "trace/recording.h"

namespace jitprobe::collect {

// The entries that were written to the cache of each process whose driver calls were not seen.
void add_cache_gains(trace::Recording& recording);

// The files behind JIT that no documented load call explains, as with the runtimes before CUDA 12.
void add_found_images(trace::Recording& recording);

// The kernels of each image that may be at fault.
void add_image_contents(trace::Recording& recording);

// What the JIT caches hold now, if anything was compiled or read from them.
void add_cache_states(trace::Recording& recording);

// The driver's installation, if cuInit failed or was slow.
void add_installation(trace::Recording& recording);

// The toolkit of each file whose CUDA runtime gave up before cuInit.
void add_runtime_toolkits(trace::Recording& recording);

// Who holds the memory of a GPU on which an allocation failed.
void add_memory_holders(trace::Recording& recording);

// Why the loads failed that mattered, and which other copies of those libraries would do.
void add_library_faults(trace::Recording& recording);

// What may be kept of the last words and the crash of each process that failed or was stopped.
void add_process_errors(trace::Recording& recording);

// What the frameworks that compiled have kept, and whether imported modules have .pyc files.
void add_framework_caches(trace::Recording& recording);

// The loaded files that would need JIT, where a start was cut short before its first kernel, or
// its driver calls were not seen.
void add_unreached_images(trace::Recording& recording);

// The slow imports that their importers could do without.
void add_optional_imports(trace::Recording& recording);

// The functions that the user's lines had a framework compile.
void add_compiled_functions(trace::Recording& recording);

// The conditions of known places that the installed releases meet.
void add_source_words(trace::Recording& recording);

// The next two take the files that the run wrote.
using WrittenFiles = std::vector<std::string>;

// The files of GPU code that the run made or removed.
void add_generated_files(trace::Recording& recording, const WrittenFiles& written);

// The caches that the run filled, but for those of `add_cache_states` and `add_framework_caches`.
void add_filled_caches(trace::Recording& recording, const WrittenFiles& written);

// What the disk gives to a plain read, if the target has ended and was slow to read a file.
void add_disk_rate(trace::Recording& recording);

using Steps = std::vector<std::function<void(trace::Recording&)>>;

// Those that need only the trace, and disturb no later run.
inline Steps all_steps() {
  Steps steps{add_cache_gains, add_found_images, add_image_contents, add_cache_states,
              add_unreached_images};
  if constexpr (!on_windows) {
    steps.insert(steps.end(), {add_installation, add_runtime_toolkits, add_memory_holders,
                               add_framework_caches, add_optional_imports, add_compiled_functions,
                               add_source_words, add_library_faults, add_process_errors});
  }
  return steps;
}

inline Steps steps_for_later_stalls() { return {add_image_contents, add_cache_states}; }

// Takes each step, on Linux in a helper process, since it reads the program's files, whose mount
// may hang. A step that makes no progress for `patience` is given up. Returns whether all were
// done.
bool take_steps(trace::Recording& recording, const Steps& steps,
                Nanos patience = std::chrono::seconds(30));

}  // namespace jitprobe::collect
