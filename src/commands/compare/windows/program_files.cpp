#include "commands/compare/windows/program_files.h"

#include "commands/inspect/inspection.h"
#include "cuda/binaries/dependencies.h"
#include "cuda/binaries/walk.h"
#include "cuda/binaries/windows/driver_dlls.h"
#include "cuda/cache/entry.h"
#include "cuda/driver/machine.h"
#include "os/environment.h"
#include "os/files.h"

namespace jitprobe::commands::compare {
namespace {

// The imports count too, since a run may have ended before the first look at its DLLs.
std::vector<std::string> files_of_program(const Comparison& comparison) {
  std::set<std::string> paths;
  if (const auto found = os::find_on_path(comparison.command.front()); !found.empty()) {
    const std::vector<std::string> imported = binaries::find_dependencies(found.front()).found;
    paths.insert(found.front());
    paths.insert(imported.begin(), imported.end());
  }
  for (const VariantResult& result : comparison.variants) {
    for (const analysis::Diagnosis& run : result.runs)
      paths.insert(run.libraries.begin(), run.libraries.end());
  }
  std::erase_if(paths, binaries::is_driver_dll);
  return transformed(paths, os::real_path);
}

// An entry says which GPU the program really used.
inspect::Fleet fleet_of_runs(const NewEntries& entries) {
  const driver::Machine machine = driver::query_machine();
  const std::set<cuda::Arch> gpus = entries.gpus.empty() ? machine.architectures() : entries.gpus;
  inspect::Fleet fleet{.gpus = {gpus.begin(), gpus.end()}};
  if (!machine.gpus.empty()) fleet.driver = cuda::release_of_cuda_version(machine.cuda_version);
  return fleet;
}

}  // namespace

ProgramFiles inspect_program(const Comparison& comparison, const NewEntries& entries) {
  ProgramFiles files;
  inspect::Inspection inspection{.fleet = fleet_of_runs(entries)};
  std::set<size_t> ownerless = entries.ptx_hashes;
  binaries::walk_binaries(files_of_program(comparison), {}, [&](const binaries::Binary& binary) {
    for (const size_t hash :
         entries.ptx_hashes.empty() ? std::set<size_t>() : cache::ptx_hashes_of(binary.modules)) {
      if (entries.ptx_hashes.contains(hash)) files.compiled.insert(binary.path);
      ownerless.erase(hash);
    }
    auto file = inspect::inspect_file(binary, inspection.fleet, false);
    if (!file) return;
    if (file->without_ptx != 0) files.without_portable_ptx.insert(file->path);
    inspection.files.push_back(std::move(*file));
  });
  files.has_ownerless_ptx = !ownerless.empty();
  if (!inspection.fleet.gpus.empty()) inspect::conclude(inspection);
  files.predicted = std::move(inspection.findings);
  return files;
}

}  // namespace jitprobe::commands::compare
