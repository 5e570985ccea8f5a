// What a report says of the container that a program started in.
#pragma once

#include "findings/cache/caches_to_keep.h"
#include "findings/finding.h"

namespace jitprobe::analysis {

struct Container {
  std::string engine;
  std::string image;
  std::vector<std::string> launch;   // The engine's command as it really ran.
  std::vector<std::string> program;  // The image's entry point and command.
  uint64_t user = 0;
  bool is_entered = false;
  Nanos compiles_lost{};  // The time of the compiles whose results go with it.

  bool is_pod() const { return engine == trace::kubernetes; }
  bool is_apptainer() const { return engine == "apptainer" || engine == "singularity"; }
};

std::optional<Container> describe_container(const Timeline& timeline);

// Turns a fix's lines for a shell into options of the engine and lines of a Dockerfile.
void restate_for(const Container& container, Fix& fix);

// The options, and any command before them, with which these caches outlive the container.
std::vector<std::string> volume_lines(const Container& container,
                                      const std::vector<CacheToKeep>& caches);

}  // namespace jitprobe::analysis
