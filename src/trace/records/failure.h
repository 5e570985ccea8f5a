// The records that say why a start failed or hung. See records.h for the form of a record.
#pragma once

#include "trace/records.h"

namespace jitprobe::trace {

// The loader has only its default folders left to look in, or was given a path with no file. If it
// finds the library after all, a `library-map` span has the same time.
struct LibrarySearch {
  static constexpr Text type = "library-search";
  Nanos time{};
  int pid = 0;
  Text library;
  Text needed_by;  // The file that lists it, or that called dlopen.
  Text root;       // The file that was being loaded. Empty if dlopen asked for `library` itself.
  TextList folders;
  Text library_path;  // As the process began with it.
  bool is_from_constructor = false;
  bool is_gpu_off = false;  // By a variable that the user has set.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("library", self.library);
    field("needed_by_file", self.needed_by);
    field("root", self.root);
    field("folders", self.folders);
    field("library_path", self.library_path);
    field("constructor", self.is_from_constructor);
    field("gpu_off", self.is_gpu_off);
  }
};

// A dlopen gave `root` up before any constructor ran, or dlerror returned `message`.
struct FailedLoad {
  static constexpr Text type = "failed-load";
  Nanos time{};
  int pid = 0;
  Text root;
  Text message;
  bool is_gpu_off = false;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("root", self.root);
    field("message", self.message);
    field("gpu_off", self.is_gpu_off);
  }
};

// What the files say about a load that failed. binaries::LinkFault explains most fields.
struct LibraryFault {
  static constexpr Text type = "library-fault";
  Nanos time{};
  int pid = 0;
  Text library;
  Text file;
  Text needed_by;
  Text symbol;
  Text version;
  uint64_t other_symbols = 0;
  Text twin;
  Text defect;
  Text fitting;
  bool fits_by_run_path = false;
  TextList unfit;
  Text search_path;
  Text search_entry;
  TextList folders;
  Text root;
  bool is_in_searched_folder = false;  // `fitting` is, under another name.
  bool is_path_set_by_run = false;     // LD_LIBRARY_PATH was not the one that jitprobe had.
  bool is_foreign_part = false;        // `file` is a part of `needed_by`, but from another folder.
  bool is_fatal = false;               // The loader ended the process over it.
  bool is_named = false;               // The process's last error names it.
  bool is_last_act = false;            // The process failed right afterwards.
  bool is_back_end = false;            // It kept installed GPU code from starting.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("library", self.library);
    field("file", self.file);
    field("needed_by_file", self.needed_by);
    field("symbol", self.symbol);
    field("symbol_version", self.version);
    field("other_symbols", self.other_symbols);
    field("twin", self.twin);
    field("defect", self.defect);
    field("fitting", self.fitting);
    field("by_run_path", self.fits_by_run_path);
    field("unfit", self.unfit);
    field("search_path", self.search_path);
    field("search_entry", self.search_entry);
    field("folders", self.folders);
    field("root", self.root);
    field("in_searched_folder", self.is_in_searched_folder);
    field("path_set_by_run", self.is_path_set_by_run);
    field("foreign_part", self.is_foreign_part);
    field("fatal", self.is_fatal);
    field("named", self.is_named);
    field("last_act", self.is_last_act);
    field("back_end", self.is_back_end);
  }
};

// A file in /dev/shm was to grow by more than half of the room that was left.
struct SharedMemoryRequest {
  static constexpr Text type = "shared-memory";
  Nanos time{};
  int pid = 0;
  uint64_t bytes = 0;
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("bytes", self.bytes);
    field("free", self.free_bytes);
    field("total", self.total_bytes);
  }
};

// A thread called abort, or under --crash-stack got a signal for a fault.
struct Crash {
  static constexpr Text type = "crash";
  Nanos time{};
  int pid = 0;
  TextList places;  // "ADDRESS FILE", the innermost first, with the address as the file knows it.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("places", self.places);
  }
};

// What a process wrote to stderr last. It may be anything, so it is never saved.
struct ErrorOutput {
  static constexpr Text type = "error-output";
  Nanos time{};
  int pid = 0;
  Text text;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("text", self.text);
  }
};

// What may be kept of a process's ErrorOutput or Crash.
struct ProcessError {
  static constexpr Text type = "process-error";
  Nanos time{};
  int pid = 0;
  Text exception;  // Its type, in Python.
  Text function;   // These two are of a crash.
  Text binary;
  Text file;  // The user's own source.
  int line = 0;
  Text known;                          // The id of the known failure that its words fit.
  bool blames_child = false;           // They say that another process failed.
  bool is_about_other_things = false;  // They have no word of the GPU or its driver.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("exception", self.exception);
    field("function", self.function);
    field("binary", self.binary);
    field("file", self.file);
    field("line", self.line);
    field("known", self.known);
    field("blames_child", self.blames_child);
    field("other_things", self.is_about_other_things);
  }
};

// One of PyTorch's ranks waits for the others, at the store of rank 0.
struct RankMeeting {
  static constexpr Text type = "rank-meeting";
  int pid = 0;
  uint64_t rank = 0;
  uint64_t size = 0;
  uint64_t connected = 0;  // Known on rank 0, which is one of them.

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("rank", self.rank);
    field("size", self.size);
    field("connected", self.connected);
  }
};

enum class Awaited : uint8_t { wake_up, mutex, loaders_lock, initialisation, thread_end };
constexpr auto names_of(Awaited /*unused*/) {
  return std::to_array<Named<Awaited>>({
      {Awaited::wake_up, "wake-up"},
      {Awaited::mutex, "mutex"},
      {Awaited::loaders_lock, "loaders-lock"},
      {Awaited::initialisation, "initialisation"},
      {Awaited::thread_end, "thread-end"},
  });
}

// One of a process's threads that wait with no time limit, and that no other thread can wake.
struct StuckThread {
  static constexpr Text type = "stuck-thread";
  Nanos time{};  // When that was seen.
  int pid = 0;
  int thread = 0;
  Awaited awaited{};
  int holder = 0;  // The thread that it waits for, if that is known.
  Text lock;       // The file in whose data the lock lies.
  uint64_t stack = 0;
  bool is_in_fork = false;  // Its process was forked, and has not called exec.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("thread", self.thread);
    field("awaited", self.awaited);
    field("holder", self.holder);
    field("lock", self.lock);
    field("stack", self.stack);
    field("in_fork", self.is_in_fork);
  }
};

}  // namespace jitprobe::trace
