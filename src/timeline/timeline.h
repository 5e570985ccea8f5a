// timeline/ turns a trace's records into spans of time, and those into the ledger and its kin. It
// reads no file and no clock, and it draws no conclusions: that is left to findings/.
//
// A Timeline is built once, by the steps in build/. In it the two sources are merged, and each
// compile, cache access and error is tied to the image that caused it.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "cuda/image/selection.h"
#include "cuda/variables/driver_settings.h"
#include "timeline/activities/segment.h"
#include "trace/clues.h"
#include "trace/trace.h"

namespace jitprobe::analysis {

using trace::SpanKind;
using trace::Text;

// A compiler that another has started, such as nvcc's ptxas.
struct CompilerStage {
  size_t process = 0;
  Nanos time{};
};

// One program image: an exec starts a new one under the same pid.
struct Process {
  // How much of the process one source saw.
  struct SourceCoverage {
    bool present = false;
    bool saw_calls = false;
    Text blind_reason;
    Nanos flushed_until{};  // For CUPTI: all its records up to this time are in the trace.
  };

  int pid = 0;        // Its key in the trace (trace/process_key.h).
  int local_pid = 0;  // The pid that the process itself sees.
  Text executable;
  SourceCoverage loader;
  SourceCoverage cupti;
  SourceCoverage nvtx;
  std::optional<size_t> parent;
  std::optional<size_t> compiler_ancestor;  // The outermost compiler among it and its parents.
  trace::TextList compiler_variables;
  const trace::CompilerSetting* compiler_command = nullptr;
  std::vector<CompilerStage> stages;        // Of an outermost compiler.
  const trace::Setting* setting = nullptr;  // Null if it never called cuInit.
  DriverSettings settings;
  Text wsl_driver;  // The libcuda behind WSL's shim, if it was seen to load.
  std::vector<const trace::Device*> devices;
  Nanos begin{};  // When its first record was written.
  bool has_context = false;
  bool is_fork = false;  // It was forked, and has not called exec.
  const trace::ChildEnd* bad_end = nullptr;
  const trace::ProcessError* error = nullptr;
  const trace::ErrorOutput* error_output = nullptr;
  std::optional<Nanos> exec_time;  // If the loader source saw it.
  std::optional<Nanos> end;
  Text debugger;
  std::vector<Text> unknown_calls;
  std::optional<trace::Clues> clues;  // If they are all there is of its driver calls.

  // cuda-gdb has the driver start it, and it inherits the probe.
  bool is_debuggers_helper() const { return executable.ends_with("/NvDebugAgent"); }

  bool uses_cuda() const {
    return !is_debuggers_helper() && (setting != nullptr || loader.saw_calls || cupti.saw_calls);
  }
};

// For spans that are known to no thread, such as a debugger's start. Those that CUPTI alone saw
// get negative numbers, one for each call.
inline constexpr int no_thread = INT32_MAX;
inline constexpr int inferred_thread = no_thread - 1;  // For those that only clues show.

// A stretch of time in which one thread did one thing.
struct Span {
  Nanos start{};
  Nanos end{};
  size_t process = 0;
  int thread = 0;
  SpanKind kind{};
  const trace::Span* record = nullptr;
  trace::Outcome outcome;
  bool unfinished = false;
  std::optional<size_t> parent;
  std::optional<size_t> load;
  Text owner;
  Nanos self{};                         // Its duration, less that of the spans nested in it.
  std::optional<int> overruled_result;  // What the loader source saw, if CUPTI saw another.
  bool has_guessed_image = false;       // No call and no cache entry names the image of this load.

  Nanos duration() const { return end - start; }
};

// One image given to the driver, and all that came of it.
struct Load {
  // With `unseen`, PTX was used, but no source saw whether it was compiled or read from the cache.
  enum class Jit : uint8_t { none, unseen, cached, compiled };

  size_t span = 0;
  size_t process = 0;
  Text owner;            // Empty if unknown.
  bool in_file = false;  // If not, the image was on the heap and `owner` is the caller.
  bool is_generated =
      false;               // Its file is a temporary one or a cache's, and so nobody's to change.
  image::Entries entries;  // Empty if unknown.
  std::vector<const trace::Device*>
      gpus;                              // That it was for, or all visible ones if that is unknown.
  std::vector<cuda::Arch> gpus_lacking;  // Those of them that it has no machine code for.
  std::optional<image::Verdict> verdict;  // What the driver should do; nothing if the GPUs differ.
  bool lacks_portable_ptx = false;
  bool needs_tile_jit = false;  // On some GPU, the driver should compile its Tile IR.
  Jit jit = Jit::none;
  std::vector<size_t> jit_spans;  // Compiles, cache loads and stores.
  bool used = false;
  std::optional<Jit> overruled_jit;  // What the loader source saw, if CUPTI saw otherwise.
  std::optional<size_t> failure;     // The first call that returned a load error.

  bool is_bound_to_fail() const { return verdict && image::fails_to_load(*verdict); }
};

// A stretch of one thread's time in which `span` is the innermost.
struct Slice {
  Nanos start;
  Nanos end;
  size_t span;
};

struct Range {
  const trace::Range* record;
  size_t process;
  Nanos start;
  Nanos end;
  bool unfinished;
};

// A record, and the process that it is about.
template <class Record>
struct ProcessRecord {
  const Record* record;
  size_t process;
};

struct Timeline {
  const trace::Trace* trace = nullptr;
  Nanos start{};
  Nanos program_start{};  // In a container, that is later.
  Nanos end{};
  std::vector<Process> processes;
  std::vector<Span> spans;  // A parent comes before its children, and they in order of time.
  std::vector<Load> loads;
  std::vector<Slice> slices;  // Those of one thread do not overlap.
  std::vector<Range> ranges;
  Sampling sampling;
  Segments path;                            // The critical path, with no gaps.
  std::deque<trace::Span> made_up_records;  // For the loads that no call shows.
  std::vector<const trace::HookTrial*> hook_trials;
  std::vector<ProcessRecord<trace::FailedCall>> failed_calls;
  std::vector<ProcessRecord<trace::VersionCheck>> version_checks;
  std::vector<ProcessRecord<trace::Pause>> pauses;
  std::vector<const trace::Mark*> marks;
  std::map<Text, const trace::CacheState*> cache_states;  // The last of each folder.
  std::map<std::pair<Text, uint64_t>, const trace::ImageContent*> contents;  // By file and address.
  const trace::Container* container = nullptr;
  const trace::ContainerView* container_view = nullptr;
  const trace::Installation* installation = nullptr;
  const trace::Exit* target_exit = nullptr;
  const trace::Close* close = nullptr;

  bool is_sampled() const { return !sampling.samples.empty(); }

  // The end of the trace, if the target was not seen to exit.
  Nanos target_end() const { return target_exit == nullptr ? end : target_exit->time; }
};

// `present` is the time now, for a trace that is still being written. The trace must outlive it.
Timeline build_timeline(const trace::Trace& trace, Nanos present = {});

// The process that a compiler works for: the nearest above it that uses CUDA or NVTX, past any
// shell or build tool between them. If none does, its parent, or else itself.
size_t client_of(const Timeline& timeline, size_t compiler);

// In a container, that is its entry point and command.
trace::TextList command_of_program(const Timeline& timeline);

// Empty if there was none.
Text debugger_of(const Timeline& timeline);

// Whether that process is the debugger in which jitprobe started the program.
bool is_launching_debugger(const Timeline& timeline, int pid);

constexpr bool is_library_span(SpanKind kind) {
  return kind == SpanKind::library_map || kind == SpanKind::library_relocate ||
         kind == SpanKind::library_construct;
}

constexpr bool is_driver_call(SpanKind kind) {
  return kind == SpanKind::driver_init || kind == SpanKind::context ||
         kind == SpanKind::module_load || kind == SpanKind::module_use ||
         kind == SpanKind::graph_setup || kind == SpanKind::launch;
}

constexpr bool is_runtime_compile(SpanKind kind) {
  return kind == SpanKind::runtime_compile || kind == SpanKind::compiler_process;
}

}  // namespace jitprobe::analysis
