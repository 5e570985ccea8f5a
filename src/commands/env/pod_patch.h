#pragma once

#include <string>
#include <vector>

namespace jitprobe::commands::env {

struct PodPatch {
  std::string container = "main";  // In the pod.
  std::string image = "jitprobe:" JITPROBE_VERSION;
  std::string trace;                 // In that container. Empty for a volume of the patch's.
  std::vector<std::string> options;  // For `run`.
  std::vector<std::string> command;  // What comes before the container's args.
  bool is_for_template = false;
};

// A strategic merge patch, in JSON, which is YAML too.
std::string to_text(const PodPatch& patch);

}  // namespace jitprobe::commands::env
