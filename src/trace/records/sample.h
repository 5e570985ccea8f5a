// The records that say what each thread was doing, and at which line. See records.h for their form.
#pragma once

#include "os/process/thread_state.h"
#include "trace/records.h"

namespace jitprobe::trace {

using os::ThreadState;
constexpr auto names_of(ThreadState /*unused*/) {
  return std::to_array<Named<ThreadState>>({
      {ThreadState::running, "running"},
      {ThreadState::queued, "queued"},
      {ThreadState::reading, "reading"},
      {ThreadState::sleeping, "sleeping"},
      {ThreadState::futex, "futex"},
      {ThreadState::child, "child"},
      {ThreadState::channel, "channel"},
      {ThreadState::network, "network"},
      {ThreadState::input, "input"},
      {ThreadState::lock, "lock"},
      {ThreadState::gpu, "gpu"},
      {ThreadState::serving, "serving"},
      {ThreadState::stopped, "stopped"},
      {ThreadState::blocked, "blocked"},
      {ThreadState::gone, "gone"},
  });
}

// A process as the sampler found it. It is written again when any of this changes.
struct SampledProcess {
  static constexpr Text type = "sampled-process";
  int pid = 0;
  int parent = 0;
  int main_thread = 0;
  Text executable;
  Text python;         // Its version, if it runs an interpreter.
  TextList variables;  // Those that steer Python and the frameworks' caches.
  TextList gaps;       // A sentence for each thing that the sampler could not see.
  bool lacks_perf_events = false;
  TextList command;  // Its first words, with credentials masked.

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("parent", self.parent);
    field("main_thread", self.main_thread);
    field("executable", self.executable);
    field("python", self.python);
    field("variables", self.variables);
    field("gaps", self.gaps);
    field("no_perf", self.lacks_perf_events);
    field("command", self.command);
  }
};

// A function that a stack names.
struct Code {
  static constexpr Text type = "code";
  uint64_t id = 0;
  Text file;  // Its source. A native function has one only with debug information.
  Text function;
  Text binary;  // Empty for Python.

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("file", self.file);
    field("function", self.function);
    field("binary", self.binary);
  }
};

// Stacks form a tree of frames, and a stack's id is that of its innermost frame. This adds a chain
// of frames below `parent`, each with the next id from `id` on.
struct Frames {
  static constexpr Text type = "frames";
  uint64_t id = 0;
  uint64_t parent = 0;
  Text chain;  // "CODE:LINE CODE:LINE"

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("parent", self.parent);
    field("chain", self.chain);
  }
};

// What a thread does from this time until its next sample.
struct Sample {
  static constexpr Text type = "sample";
  Nanos time{};
  int pid = 0;
  int thread = 0;
  ThreadState state{};
  uint64_t stack = 0;
  Text call;                    // The system call that blocks it,
  Text object;                  // and the file or address that this is about.
  bool is_collecting = false;   // Python's garbage collector is running.
  bool polls = false;           // It has woken up, and gone back to the same wait.
  bool is_from_memory = false;  // What it reads is in the page cache.
  uint64_t bytes_read = 0;      // While its previous sample held.
  int joined_thread = 0;        // The one whose end it waits for.
  uint64_t pinned_cores = 0;    // If it may not run on all that the run may: on how many,
  uint64_t first_core = 0;      // and from which on.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("state", self.state);
    field("stack", self.stack);
    field("call", self.call);
    field("object", self.object);
    field("gc", self.is_collecting);
    field("polls", self.polls);
    field("cached", self.is_from_memory);
    field("read", self.bytes_read);
    field("joins", self.joined_thread);
    field("cores", self.pinned_cores);
    field("first_core", self.first_core);
  }
};

// No sample holds past this time.
struct SamplingEnd {
  static constexpr Text type = "sampling-end";
  Nanos time{};
  uint64_t cores = 0;  // That the run may use.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("cores", self.cores);
  }
};

enum class CallKind : uint8_t { pin, alloc, upload, copy, sync, capture, timing };
constexpr auto names_of(CallKind /*unused*/) {
  return std::to_array<Named<CallKind>>({
      {CallKind::pin, "pin"},
      {CallKind::alloc, "alloc"},
      {CallKind::upload, "upload"},
      {CallKind::copy, "copy"},
      {CallKind::sync, "sync"},
      {CallKind::capture, "capture"},
      {CallKind::timing, "timing"},
  });
}

// Driver calls of one kind that a thread made at about this time, added up. With no count, it is
// one call that has begun, and another record with the same time follows when it returns.
struct DriverCalls {
  static constexpr Text type = "driver-calls";
  Nanos time{};
  int pid = 0;
  int thread = 0;
  CallKind kind{};
  Text call;  // The first of them.
  Nanos busy{};
  uint64_t count = 0;
  uint64_t bytes = 0;
  bool follows_launch = false;  // A kernel was launched since the thread's last pin or upload.
  Text caller;                  // The file that made the first,
  Text addresses;               // and the places in it that were on the stack, innermost first.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("kind", self.kind);
    field("call", self.call);
    field("busy", self.busy);
    field("count", self.count);
    field("bytes", self.bytes);
    field("after_launch", self.follows_launch);
    field("caller", self.caller);
    field("addresses", self.addresses);
  }
};

// The stack that the addresses of DriverCalls stand for.
struct CallSite {
  static constexpr Text type = "call-site";
  Text caller;
  Text addresses;
  uint64_t stack = 0;

  static void fields(auto& self, auto&& field) {
    field("caller", self.caller);
    field("addresses", self.addresses);
    field("stack", self.stack);
  }
};

// A thread keeps trying one path or one network address, with pauses in between.
struct Retry {
  static constexpr Text type = "retry";
  Nanos time{};
  int pid = 0;
  int thread = 0;
  Text path;
  Text address;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("path", self.path);
    field("address", self.address);
  }
};

// Who else may use a file, out of jitprobe's sight.
enum class Sharing : uint8_t { none, with_containers, with_machines };
constexpr auto names_of(Sharing /*unused*/) {
  return std::to_array<Named<Sharing>>({
      {Sharing::none, "none"},
      {Sharing::with_containers, "containers"},
      {Sharing::with_machines, "machines"},
  });
}

// A file that a thread was waiting on, as it was at this time.
struct AwaitedFile {
  static constexpr Text type = "awaited-file";
  Nanos time{};
  Text path;
  bool exists = false;
  bool is_empty = false;
  Nanos age{};     // Since it was last written.
  int holder = 0;  // The process that has a lock on it.
  Text holder_executable;
  bool is_holder_in_run = false;
  uint64_t compilers = 0;  // How many were at work in its folder.
  Sharing sharing{};
  bool is_open = false;    // In some process of this machine, in any container,
  bool is_closed = false;  // or in none. With neither, Linux did not tell.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("path", self.path);
    field("exists", self.exists);
    field("empty", self.is_empty);
    field("age", self.age);
    field("holder", self.holder);
    field("holder_executable", self.holder_executable);
    field("holder_in_run", self.is_holder_in_run);
    field("compilers", self.compilers);
    field("sharing", self.sharing);
    field("open", self.is_open);
    field("closed", self.is_closed);
  }
};

// The `framework` of a FrameworkCache that stands for the .pyc files of the imported modules.
inline constexpr Text bytecode_cache = "Python";

// A framework's cache after the run.
struct FrameworkCache {
  static constexpr Text type = "framework-cache";
  Text framework;
  Text path;
  uint64_t old_files = 0;
  uint64_t new_files = 0;  // Written since the run began.
  int error = 0;           // Why nothing can be written there.
  Text ephemeral_storage;  // As in CacheState.
  uint64_t bytes = 0;
  Text changed_source;  // A file of the program or the framework that is newer than all old files.

  static void fields(auto& self, auto&& field) {
    field("framework", self.framework);
    field("path", self.path);
    field("old_files", self.old_files);
    field("new_files", self.new_files);
    field("errno", self.error);
    field("ephemeral", self.ephemeral_storage);
    field("bytes", self.bytes);
    field("changed", self.changed_source);
  }
};

}  // namespace jitprobe::trace
