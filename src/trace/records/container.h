// The records of a start in a container. In such a trace, every path and pid is the container's.
#pragma once

#include "trace/records.h"

namespace jitprobe::trace {

// The `engine` of a pod, whose steps come from what kubectl printed.
inline constexpr Text kubernetes = "kubernetes";

// The command starts a container. Of several such records, the last counts.
struct Container {
  static constexpr Text type = "container";
  Text engine;  // "docker", "podman" and so on.
  Text image;
  TextList launch;   // The engine's command as jitprobe really ran it.
  TextList program;  // The image's entry point and command.
  Text problem;      // Why jitprobe did not get inside,
  Text remedy;       // and what would let it.

  static void fields(auto& self, auto&& field) {
    field("engine", self.engine);
    field("image", self.image);
    field("launch", self.launch);
    field("command", self.program);
    field("problem", self.problem);
    field("remedy", self.remedy);
  }
};

// The container from inside, just before its program began.
struct ContainerView {
  static constexpr Text type = "container-view";
  Nanos time{};
  Nanos first_process{};   // When the container's first process was created.
  SourceChoice sources{};  // It takes the place of the header's, which is written too early.
  uint64_t user = 0;
  bool has_gpu = false;
  uint64_t cores = 0;
  uint64_t millicores = 0;  // Its CPU limit, if it has one.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("first_process", self.first_process);
    field("sources", self.sources);
    field("user", self.user);
    field("gpu", self.has_gpu);
    field("cores", self.cores);
    field("millicores", self.millicores);
  }
};

// What came before the program. A step without an end lasts until another of its kind gives one.
struct ContainerStep {
  static constexpr Text type = "container-step";
  Nanos time{};
  Nanos end{};
  SpanKind kind{};
  Text name;           // The image that was pulled, or the hook's program.
  uint64_t bytes = 0;  // The image's size.

  static void fields(auto& self, auto&& field) {
    field("t", self.time);
    field("end", self.end);
    field("activity", self.kind);
    field("name", self.name);
    field("bytes", self.bytes);
  }
};

}  // namespace jitprobe::trace
