// The records about failures, by the process that they are about.
#pragma once

#include "support/output/last_error.h"
#include "trace/trace.h"

namespace jitprobe::collect {

// An exec begins a new one.
struct RunProcess {
  int pid = 0;
  trace::Text executable;
  std::vector<const trace::Span*> libraries;  // Mapped, relocated or constructed; also by a parent.
  std::vector<const trace::LibrarySearch*> searches;
  std::vector<const trace::FailedLoad*> failed_loads;
  const trace::ErrorOutput* output = nullptr;
  LastError error;
  const trace::Crash* crash = nullptr;
  bool has_called_driver = false;
  bool has_context = false;
  std::optional<Nanos> failure;  // When it exited with an error or was killed,
  int status = 0;                // and with which.
  int status_of_last_child = 0;  // That failed.
};

std::vector<RunProcess> list_processes(const trace::Trace& trace);

}  // namespace jitprobe::collect
