// What shows JIT in a process whose driver calls are not seen, as under a CUDA debugger.
#pragma once

#include "trace/records.h"

namespace jitprobe::trace {

// A file in a process, from the CUPTI source, which sees no library loads.
struct LoadedFile {
  static constexpr Text type = "loaded-file";
  int pid = 0;
  Text file;
  Nanos time{};  // When it was first seen, if the process's files were being followed.

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("file", self.file);
    field("t", self.time);
  }
};

// A process that has loaded the driver's compiler kept a core busy.
struct Busy {
  static constexpr Text type = "busy";
  Nanos time{};
  int pid = 0;
  Nanos end{};

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("end", self.end);
  }
};

// An entry was written to the cache of such a process while it ran.
struct CacheGain {
  static constexpr Text type = "cache-gain";
  Nanos time{};
  int pid = 0;
  Text cache_entry;

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("pid", self.pid);
    field("cache_entry", self.cache_entry);
  }
};

}  // namespace jitprobe::trace
