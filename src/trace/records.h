// The records of a trace, one JSON object a line (src/trace/README.md).
//
// Each record lists its fields once, in `fields`, for the writer and the reader alike. Records are
// flat and hold their text by view, so the probe can write them without allocating; a Trace owns
// the text of those it has read. A field that is zero or empty is left out of the file.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "support/time.h"

namespace jitprobe::trace {

using Text = std::string_view;
using TextList = std::span<const Text>;

// A value of an enum, and how a trace spells it.
template <class Enum>
struct Named {
  Enum value;
  Text name;
};

enum class Source : uint8_t { loader, cupti, nvtx };
constexpr auto names_of(Source /*unused*/) {
  return std::to_array<Named<Source>>({
      {Source::loader, "loader"},
      {Source::cupti, "cupti"},
      {Source::nvtx, "nvtx"},
  });
}

// The sources of driver calls that a run was set up with. Format 1 does not state them.
enum class SourceChoice : uint8_t { unstated, loader, cupti, both };
constexpr auto names_of(SourceChoice /*unused*/) {
  return std::to_array<Named<SourceChoice>>({
      {SourceChoice::unstated, ""},
      {SourceChoice::loader, "loader"},
      {SourceChoice::cupti, "cupti"},
      {SourceChoice::both, "both"},
  });
}

enum class SpanKind : uint8_t {
  driver_search,  // An instant: the loader was asked for libcuda.
  library_map,
  library_relocate,
  library_construct,
  driver_init,
  context,
  module_load,
  module_use,     // A look-up in a loaded module. Lazy loading does its work, and fails, here.
  launch,         // The first launch of a kernel.
  compiler_call,  // A slow call into the driver's JIT library, which does more than compile.
  jit_compile,
  cache_load,
  cache_store,
  cache_miss,
  cache_wait,  // For the lock on the cache's index. With a result, the driver gave up.
  runtime_compile,
  compiler_process,
  graph_setup,  // Building or instantiating a graph, which loads the kernels in it.
  probe,
  address_lookup,  // These four are watched, and never recorded as spans.
  checked_call,
  timed_call,
  module_unload,
  debugger_start,  // These three are never recorded as spans; analysis finds them.
  debugger_pause,
  debugger_stop,
  scheduling,  // These four are the steps of a container.
  image_pull,
  container_create,
  nvidia_hook,
};
constexpr auto names_of(SpanKind /*unused*/) {
  return std::to_array<Named<SpanKind>>({
      {SpanKind::driver_search, "driver-search"},
      {SpanKind::library_map, "library-map"},
      {SpanKind::library_relocate, "library-relocate"},
      {SpanKind::library_construct, "library-construct"},
      {SpanKind::driver_init, "driver-init"},
      {SpanKind::context, "context"},
      {SpanKind::module_load, "module-load"},
      {SpanKind::module_use, "module-use"},
      {SpanKind::launch, "launch"},
      {SpanKind::compiler_call, "compiler-call"},
      {SpanKind::jit_compile, "jit-compile"},
      {SpanKind::cache_load, "cache-load"},
      {SpanKind::cache_store, "cache-store"},
      {SpanKind::cache_miss, "cache-miss"},
      {SpanKind::cache_wait, "cache-wait"},
      {SpanKind::runtime_compile, "runtime-compile"},
      {SpanKind::compiler_process, "compiler-process"},
      {SpanKind::graph_setup, "graph-setup"},
      {SpanKind::probe, "probe"},
      {SpanKind::address_lookup, "address-lookup"},
      {SpanKind::checked_call, "checked-call"},
      {SpanKind::timed_call, "timed-call"},
      {SpanKind::module_unload, "module-unload"},
      {SpanKind::debugger_start, "debugger-start"},
      {SpanKind::debugger_pause, "debugger-pause"},
      {SpanKind::debugger_stop, "debugger-stop"},
      {SpanKind::scheduling, "scheduling"},
      {SpanKind::image_pull, "image-pull"},
      {SpanKind::container_create, "container-create"},
      {SpanKind::nvidia_hook, "nvidia-hook"},
  });
}

constexpr bool is_cache_span(SpanKind kind) {
  return kind == SpanKind::cache_load || kind == SpanKind::cache_store ||
         kind == SpanKind::cache_miss || kind == SpanKind::cache_wait;
}

constexpr bool is_jit_span(SpanKind kind) {
  return kind == SpanKind::jit_compile || is_cache_span(kind);
}

// Why jitprobe marked a moment of the run.
enum class Cause : uint8_t { none, until, timeout, signal };
constexpr auto names_of(Cause /*unused*/) {
  return std::to_array<Named<Cause>>({
      {Cause::none, "none"},
      {Cause::until, "until"},
      {Cause::timeout, "timeout"},
      {Cause::signal, "signal"},
  });
}

inline constexpr Text windows = "windows";

struct Header {
  static constexpr Text type = "jitprobe-trace";
  int version = 0;
  Text tool;
  Nanos time{};       // Just before the target's exec.
  Nanos wall_time{};  // The same instant, since 1970.
  TextList command;
  Text until;     // The end of start-up that the user asked for.
  Text debugger;  // That jitprobe started the target under.
  bool external =
      false;  // From `jitprobe env`: someone else starts the target, and there is no time.
  Text host;
  Text rank;  // That a launcher gave jitprobe.
  SourceChoice sources{};
  bool output_is_buffered = false;  // With --until output: stdout was no terminal.
  TextList
      options;  // Those of jitprobe that shape the measurement or judge it, as they were typed.
  Text system;  // Empty for Linux.

  bool is_from_windows() const { return system == windows; }

  static void fields(auto& self, auto&& field) {
    field("version", self.version);
    field("tool", self.tool);
    field("t", self.time);
    field("wall", self.wall_time);
    field("command", self.command);
    field("until", self.until);
    field("debugger", self.debugger);
    field("external", self.external);
    field("host", self.host);
    field("rank", self.rank);
    field("sources", self.sources);
    field("buffered", self.output_is_buffered);
    field("options", self.options);
    field("system", self.system);
  }
};

// A source's first record in a process, after exec and after fork.
struct Process {
  static constexpr Text type = "process";
  Nanos time{};
  int pid = 0;
  Source source{};
  int parent = 0;
  bool forked = false;
  Text executable;
  Nanos wall_time{};
  int local_pid = 0;  // In a pid namespace of its own, where `pid` is made up (process_key.h).
  uint64_t pid_namespace = 0;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("source", self.source);
    field("parent", self.parent);
    field("forked", self.forked);
    field("executable", self.executable);
    field("wall", self.wall_time);
    field("local_pid", self.local_pid);
    field("pid_namespace", self.pid_namespace);
  }
};

// A source cannot see into a process, or with pid 0 into any.
struct Blind {
  static constexpr Text type = "blind";
  int pid = 0;
  Source source{};
  Text reason;

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("source", self.source);
    field("reason", self.reason);
  }
};

// The driver has a version of this call whose signature the probe does not know, so it is not
// timed.
struct UnknownCall {
  static constexpr Text type = "unknown-call";
  int pid = 0;
  Text call;

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("call", self.call);
  }
};

// What is known of a span only once it is over.
struct Outcome {
  Nanos end{};
  int result = 0;       // The call's error code.
  uint64_t module = 0;  // The handle that a load made or a later call used.
  Nanos overhead{};     // How much of the span's beginning went into recording it.
  Nanos cpu{};          // Of library spans, as is bytes_read.
  uint64_t bytes_read = 0;
  int gpu = 0;  // From 1: where a context was made, or a kernel first ran.

  static void fields(auto& self, auto&& field) {
    field("end", self.end);
    field("result", self.result);
    field("module", self.module);
    field("overhead", self.overhead);
    field("cpu", self.cpu);
    field("read", self.bytes_read);
    field("gpu", self.gpu);
  }
};

// The `call` of the CUPTI source's own span for a flush. All its records up to then are in the
// trace.
inline constexpr Text flush_call = "cuptiActivityFlushAll";

// A `search_path`, if it is not LD_LIBRARY_PATH.
namespace search_path {
inline constexpr Text rpath = "RPATH";
inline constexpr Text runpath = "RUNPATH";
inline constexpr Text system = "system";  // The loader's cache, and its default folders.
}  // namespace search_path

// Something that took time. With an id it is written at its start, and a SpanEnd follows.
struct Span {
  static constexpr Text type = "span";
  Nanos time{};
  int pid = 0;
  int thread = 0;  // 0 in CUPTI's own records, which have a correlation instead.
  Source source{};
  uint64_t id = 0;
  SpanKind kind{};
  Text call;
  Text file;  // The library, compiler or cache entry, or the image's file.
  Text
      image;  // Of a compile or a use of the cache: the file whose container the driver pointed at.
  uint64_t address = 0;  // Of the container, as a virtual address of its file.
  Text caller;           // The file whose code made the call.
  Text entries;          // What the image holds: "sm_80 compute_80@8.7".
  Text link_inputs;      // The same for each input of a device link, between '|'.
  Text name;             // Of what a run-time compiler was given.
  Text api;              // The outermost function of an NVIDIA library that led here,
  Text api_file;         // that library,
  Text asker;            // and the file that called it,
  Text asker_function;   // with the outermost of its functions on the stack that has a name.
  Text search_path;      // Of a library that was asked for by name: which found it,
  Text search_entry;     // and by which of its folders.
  uint64_t correlation = 0;
  int current_gpu = 0;  // From 1: that of the thread's context, in a process that sees several.
  Outcome outcome;
  bool is_open = false;  // Not in the file: Trace::add keeps it.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("source", self.source);
    field("id", self.id);
    field("activity", self.kind);
    field("call", self.call);
    field("file", self.file);
    field("image", self.image);
    field("address", self.address);
    field("caller", self.caller);
    field("entries", self.entries);
    field("link_inputs", self.link_inputs);
    field("name", self.name);
    field("api", self.api);
    field("api_file", self.api_file);
    field("asker", self.asker);
    field("asker_function", self.asker_function);
    field("search_path", self.search_path);
    field("search_entry", self.search_entry);
    field("correlation", self.correlation);
    field("current_gpu", self.current_gpu);
    Outcome::fields(self.outcome, field);
  }
};

struct SpanEnd {
  static constexpr Text type = "span-end";
  int pid = 0;
  Source source{};
  uint64_t id = 0;
  Outcome outcome;

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("source", self.source);
    field("id", self.id);
    Outcome::fields(self.outcome, field);
  }
};

// The `call` of a FailedCall that stands for PyTorch's message about a forked child.
inline constexpr Text pytorch_refusal = "torch.cuda";

// A call that is not timed has failed. With result 0, an allocation has made up for a failed one.
struct FailedCall {
  static constexpr Text type = "failed-call";
  Nanos time{};
  int pid = 0;
  Text call;
  int result = 0;
  Text driver;
  Text caller;
  uint64_t bytes = 0;  // This and the rest are of an allocation.
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;
  Text bus;                  // The GPU's PCI address.
  uint64_t stack_bytes = 0;  // For each thread: the context's limit, or what `kernel` needs.
  uint64_t gpu_threads = 0;  // How many the GPU can hold at once.
  Text kernel;               // Whose launch failed.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("call", self.call);
    field("result", self.result);
    field("driver", self.driver);
    field("caller", self.caller);
    field("bytes", self.bytes);
    field("free", self.free_bytes);
    field("total", self.total_bytes);
    field("bus", self.bus);
    field("stack_bytes", self.stack_bytes);
    field("gpu_threads", self.gpu_threads);
    field("kernel", self.kernel);
  }
};

// A call that sets one of NVIDIA's libraries up, such as cusolverDnCreate or ncclCommInitRank.
struct SetupCall {
  static constexpr Text type = "setup-call";
  Nanos time{};
  int pid = 0;
  int thread = 0;
  Nanos end{};
  Text call;
  Text caller;  // The file that made it.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("end", self.end);
    field("call", self.call);
    field("caller", self.caller);
  }
};

// A file asked the driver for its CUDA version, as each runtime does before cuInit.
struct VersionCheck {
  static constexpr Text type = "version-check";
  Nanos time{};
  int pid = 0;
  Text driver;
  int cuda_version = 0;
  Text runtime;
  int newest_asked = 0;  // The newest CUDA version that a function was looked up for before it.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("driver", self.driver);
    field("cuda_version", self.cuda_version);
    field("runtime", self.runtime);
    field("newest_asked", self.newest_asked);
  }
};

// A process waited for a child, which had failed or been killed.
struct ChildEnd {
  static constexpr Text type = "child-end";
  Nanos time{};
  int pid = 0;
  int child = 0;  // As its parent sees it.
  int status = 0;
  int signal = 0;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("child", self.child);
    field("status", self.status);
    field("signal", self.signal);
  }
};

// A debugger kept a process stopped.
struct Pause {
  static constexpr Text type = "pause";
  Nanos time{};
  int pid = 0;
  Nanos end{};

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("end", self.end);
  }
};

// What a process saw as it entered its first cuInit.
struct Setting {
  static constexpr Text type = "setting";
  Nanos time{};
  int pid = 0;
  Source source{};
  Text driver;          // The libcuda in use.
  TextList variables;   // NAME=VALUE.
  Text cache;           // The JIT cache's folder; empty if the variables give no usable one.
  int cache_errno = 0;  // Why this process cannot write to the cache,
  Text cache_obstacle;  // and the path that says so.
  Text tracer;          // The program that traces this process.
  Text rank;
  Text importing;              // The Python module whose import made the call.
  uint64_t address_limit = 0;  // `ulimit -v` in bytes, if there is one,
  uint64_t memlock_limit = 0;  // and `ulimit -l`.
  bool is_assumed = false;     // The probe did not start, so this is what jitprobe gave the target.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("source", self.source);
    field("driver", self.driver);
    field("variables", self.variables);
    field("cache", self.cache);
    field("cache_errno", self.cache_errno);
    field("cache_obstacle", self.cache_obstacle);
    field("tracer", self.tracer);
    field("rank", self.rank);
    field("importing", self.importing);
    field("address_limit", self.address_limit);
    field("memlock_limit", self.memlock_limit);
    field("assumed", self.is_assumed);
  }
};

// The variables that place the frameworks' caches, as a compiler or its caller saw them.
struct CompilerSetting {
  static constexpr Text type = "compiler-setting";
  int pid = 0;
  TextList variables;
  Text folder;         // That nvcc or ptxas worked in.
  TextList arguments;  // Of nvcc, those that shape GPU code; of its stages, their target.

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("variables", self.variables);
    field("folder", self.folder);
    field("arguments", self.arguments);
  }
};

// A stretch in which Python's main thread was importing.
struct Import {
  static constexpr Text type = "import";
  Nanos time{};
  int pid = 0;
  Nanos end{};
  Text package;  // Empty for the standard library.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("end", self.end);
    field("package", self.package);
  }
};

inline constexpr size_t longest_range_name = 200;

// An NVTX range, or a mark: a range that ends as it starts. With an id, a SpanEnd follows.
struct Range {
  static constexpr Text type = "range";
  Nanos time{};
  int pid = 0;
  int thread = 0;  // 0 for a range that belongs to the whole process.
  uint64_t id = 0;
  Text name;
  Text domain;
  Nanos end{};
  bool is_open = false;  // Not in the file: Trace::add keeps it.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("id", self.id);
    field("name", self.name);
    field("domain", self.domain);
    field("end", self.end);
  }
};

// What the target's processes used together since the previous such record, or since the start.
struct Usage {
  static constexpr Text type = "usage";
  Nanos time{};
  Nanos cpu{};
  uint64_t bytes_read = 0;  // From storage, not from the page cache.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("cpu", self.cpu);
    field("read", self.bytes_read);
  }
};

// A GPU that a process can see, and the state of the driver that shows it.
struct Device {
  static constexpr Text type = "device";
  int pid = 0;
  int ordinal = 0;
  Text name;
  int capability = 0;    // 90 for 9.0.
  int cuda_version = 0;  // The driver's: 13000 for 13.0.
  bool eager = false;    // The loading mode, as the driver itself reports it.

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("ordinal", self.ordinal);
    field("name", self.name);
    field("capability", self.capability);
    field("cuda_version", self.cuda_version);
    field("eager", self.eager);
  }
};

// The kernels of an image that was compiled or refused.
struct ImageContent {
  static constexpr Text type = "image";
  Text file;
  uint64_t address = 0;
  uint64_t kernel_count = 0;
  Text first_kernel;
  Text source_name;
  uint64_t ptx_bytes = 0;
  bool is_debug = false;        // Built with -G.
  int toolkit = 0;              // That built it: 12080 for CUDA 12.8.
  uint64_t file_ptx_bytes = 0;  // Of all images in its file that this GPU would have to compile.

  static void fields(auto& self, auto&& field) {
    field("file", self.file);
    field("address", self.address);
    field("kernel_count", self.kernel_count);
    field("first_kernel", self.first_kernel);
    field("source_name", self.source_name);
    field("ptx_bytes", self.ptx_bytes);
    field("debug", self.is_debug);
    field("file_ptx_bytes", self.file_ptx_bytes);
    field("toolkit", self.toolkit);
  }
};

// The newest toolkit behind the device code of a file whose runtime never called cuInit.
struct BuiltWith {
  static constexpr Text type = "built-with";
  Text file;
  int toolkit = 0;

  static void fields(auto& self, auto&& field) {
    field("file", self.file);
    field("toolkit", self.toolkit);
  }
};

// Who held memory on a GPU after a run in which an allocation failed there.
struct MemoryHolder {
  static constexpr Text type = "memory-holder";
  Text bus;
  int holder = 0;  // Its pid; 0 stands for all processes together.
  Text name;
  uint64_t bytes = 0;

  static void fields(auto& self, auto&& field) {
    field("bus", self.bus);
    field("holder", self.holder);
    field("name", self.name);
    field("bytes", self.bytes);
  }
};

// For JIT that no documented load call explains: what the files of that process hold.
//
// With a cache entry, it is the container whose PTX is in that entry; no file means that none has
// it. Without, it is the first container of its file that needs JIT.
struct FoundImage {
  static constexpr Text type = "found-image";
  int pid = 0;
  Text cache_entry;
  bool is_other_input = false;  // The entry is not for PTX, but NVRTC's or nvJitLink's.
  Text file;
  uint64_t address = 0;
  Text entries;
  bool is_unreached =
      false;  // There was no such JIT: the start was cut short before its first kernel.

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("unreached", self.is_unreached);
    field("cache_entry", self.cache_entry);
    field("other_input", self.is_other_input);
    field("file", self.file);
    field("address", self.address);
    field("entries", self.entries);
  }
};

// Whether the loader source's undocumented hooks saw a test compile on this driver.
struct HookTrial {
  static constexpr Text type = "hook-trial";
  Text driver;
  bool sees_compiles = false;
  bool sees_cache = false;
  Text problem;  // Why the trial could not be made.

  static void fields(auto& self, auto&& field) {
    field("driver", self.driver);
    field("compiles", self.sees_compiles);
    field("cache", self.sees_cache);
    field("problem", self.problem);
  }
};

// A JIT cache after the run.
struct CacheState {
  static constexpr Text type = "cache";
  Text path;
  uint64_t entries = 0;
  uint64_t bytes = 0;
  uint64_t new_entries = 0;  // Written since the run began.
  uint64_t new_bytes = 0;
  bool has_index = false;  // Without it, the cache was never set up or has been removed.
  bool disk_full = false;
  TextList missing;          // Entries that the driver stored during the run, but are not there.
  Text network_file_system;  // Its kind, if it lies on one.
  Text ephemeral_storage;    // "container" or "memory", if it lies there.
  uint64_t superseded = 0;   // New entries whose input an older one has, from another build,
  Text superseded_build;     // such as this.

  static void fields(auto& self, auto&& field) {
    field("path", self.path);
    field("entries", self.entries);
    field("bytes", self.bytes);
    field("new_entries", self.new_entries);
    field("new_bytes", self.new_bytes);
    field("has_index", self.has_index);
    field("disk_full", self.disk_full);
    field("missing", self.missing);
    field("network", self.network_file_system);
    field("ephemeral", self.ephemeral_storage);
    field("superseded", self.superseded);
    field("superseded_build", self.superseded_build);
  }
};

// The machine's driver installation, looked at when cuInit failed or was slow.
struct Installation {
  static constexpr Text type = "installation";
  TextList drivers;  // Every libcuda on the loader's search path.
  Text kernel_module;
  int gpus = 0;  // 0 when NVML could not tell.
  int gpus_without_persistence = 0;
  Text closed_device;    // One of the driver's files in /dev that cannot be used,
  int device_errno = 0;  // and why.

  static void fields(auto& self, auto&& field) {
    field("drivers", self.drivers);
    field("kernel_module", self.kernel_module);
    field("gpus", self.gpus);
    field("gpus_without_persistence", self.gpus_without_persistence);
    field("closed_device", self.closed_device);
    field("device_errno", self.device_errno);
  }
};

// What jitprobe saw of a process from outside: it has the driver but wrote no record of that, it
// outlived the target, or it was waiting for clients when the run was stopped.
struct ProcessState {
  static constexpr Text type = "process-state";
  int pid = 0;  // As jitprobe sees it.
  Text executable;
  bool has_driver = false;
  bool is_unrecorded = false;
  bool outlives_target = false;
  bool is_serving = false;

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("executable", self.executable);
    field("driver", self.has_driver);
    field("unrecorded", self.is_unrecorded);
    field("outlives", self.outlives_target);
    field("serving", self.is_serving);
  }
};

// The end of start-up that the user asked for, a time-out, or a signal to jitprobe.
struct Mark {
  static constexpr Text type = "mark";
  Nanos time{};
  Cause cause{};
  Text detail;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("cause", self.cause);
    field("detail", self.detail);
  }
};

// A process is gone. Status and signal are known for the target only.
struct Exit {
  static constexpr Text type = "exit";
  Nanos time{};
  int pid = 0;
  bool target = false;
  int status = 0;
  int signal = 0;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("target", self.target);
    field("status", self.status);
    field("signal", self.signal);
  }
};

// The last line. A trace without it is incomplete.
struct Close {
  static constexpr Text type = "close";
  Nanos time{};
  bool records_lost = false;
  bool has_unread_files = false;  // After the run, one of its files or the driver did not answer.
  bool has_oom_kill = false;  // Meanwhile, Linux killed a process of this machine for its memory.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("records_lost", self.records_lost);
    field("unread", self.has_unread_files);
    field("oom_kill", self.has_oom_kill);
  }
};

}  // namespace jitprobe::trace
