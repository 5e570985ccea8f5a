#include "commands/compare/program_files.h"

#include "commands/inspect/inspection.h"
#include "cuda/binaries/walk.h"
#include "cuda/image/vendor.h"
#include "os/files.h"

namespace jitprobe::commands::compare {

ProgramFiles inspect_program(const Comparison& comparison) {
  std::set<std::string> paths;
  std::set<cuda::Arch> gpus;
  inspect::Inspection inspection;
  for (const VariantResult& result : comparison.variants) {
    for (const analysis::Diagnosis& run : result.runs) {
      paths.insert(run.libraries.begin(), run.libraries.end());
      for (const analysis::Gpu& gpu : run.gpus) gpus.insert(gpu.arch);
      if (!run.gpus.empty() && !run.processes.empty())
        inspection.fleet.driver = cuda::release_of_cuda_version(run.processes.front().cuda_version);
    }
  }
  inspection.fleet.gpus.assign(gpus.begin(), gpus.end());
  std::erase_if(paths, [](const std::string& path) {
    return image::is_part_of_driver(path) || !os::is_regular_file(path);
  });
  ProgramFiles files;
  binaries::walk_binaries({paths.begin(), paths.end()}, {}, [&](const binaries::Binary& binary) {
    auto file = inspect::inspect_file(binary, inspection.fleet, false);
    if (!file) return;
    if (file->without_ptx != 0) files.without_portable_ptx.insert(file->path);
    inspection.files.push_back(std::move(*file));
  });
  if (!gpus.empty()) inspect::conclude(inspection);
  files.predicted = std::move(inspection.findings);
  return files;
}

}  // namespace jitprobe::commands::compare
