// The report of `bake`.
#pragma once

#include "commands/bake/baked_binary.h"
#include "commands/bake/toolkit.h"
#include "render/document.h"

namespace jitprobe::commands::bake {

struct BakeResult {
  std::vector<cuda::Arch> gpus;
  std::vector<BakedFile> files;
  std::optional<Toolkit> toolkit;  // If anything was compiled.
  bool raises_driver = false;
  std::vector<binaries::FileProblem> left;
  std::vector<std::string> notes;
  Nanos time{};
  Nanos compile_time{};
};

// What the user has to know about the changed files.
std::vector<std::string> warnings_of(const BakeResult& result);

render::Document to_document(const BakeResult& result);
std::string to_json(const BakeResult& result);

}  // namespace jitprobe::commands::bake
