// All that `attach` says. Every output format is made from this.
#pragma once

#include "cuda/arch/arch.h"
#include "findings/diagnosis.h"
#include "render/document.h"

namespace jitprobe::commands::attach {

struct Attachment {
  int pid = 0;
  analysis::Diagnosis diagnosis;  // Of the seconds that were sampled.
  bool has_ended = false;
  std::string refusal;  // Why the kernel keeps the process from view, and what would allow it.
  bool has_driver = false;
  std::optional<bool> is_compiling;
  std::set<cuda::Arch> gpus;
  std::vector<std::string> files_needing_jit;
  std::vector<std::string> unread_files;
  std::vector<std::string> variables;  // NAME=VALUE.
};

// Throws Error if there is no such process. `engine` is that of its container, if it is known.
Attachment attach_to(int pid, Nanos duration, std::set<cuda::Arch> gpus, const std::string& engine);

render::Document to_document(const Attachment& attachment);
std::string to_json(const Attachment& attachment);

}  // namespace jitprobe::commands::attach
