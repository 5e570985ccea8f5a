#include "commands/repro/ptx_files.h"

#include <algorithm>

#include "cuda/arch/names.h"
#include "cuda/driver/machine.h"
#include "cuda/image/content.h"
#include "cuda/image/prediction.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "record/collect/saved_trace.h"
#include "record/collect/used_ptx.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"
#include "trace/records.h"

namespace jitprobe::commands::repro {
namespace {

bool is_trace(const std::string& path) {
  try {
    const os::MappedFile file(path);
    return image::kind_of(image::Bytes(file.content())) == image::FileKind::unknown &&
           contains(first(file.content(), 256), trace::Header::type);
  } catch (const Error&) {
    return false;
  }
}

// The one that the driver would compile for this GPU; without a GPU, the newest.
const image::StoredEntry* choose_ptx(const image::Container& container,
                                     std::optional<cuda::Arch> gpu) {
  if (gpu) {
    const auto picked =
        image::select_entry(image::entries_of(container), {.gpu = {gpu->number}, .force_jit = true})
            .entry;
    return picked ? &container.entries[*picked] : nullptr;
  }
  const image::StoredEntry* newest = nullptr;
  for (const image::StoredEntry& stored : container.entries) {
    if (stored.entry.kind == image::CodeKind::ptx &&
        (newest == nullptr || newest->entry.arch < stored.entry.arch))
      newest = &stored;
  }
  return newest;
}

void write_ptx(const binaries::Binary& binary, size_t index, std::optional<cuda::Arch> gpu,
               Reproduction& reproduction) {
  const image::StoredEntry* stored = choose_ptx(binary.modules[index].container, gpu);
  if (stored == nullptr) return;
  std::string storage;
  std::string_view text = image::unpack(*stored, storage).text();
  text = first(text, text.find('\0'));
  if (!image::read_ptx(text).has_code) return;
  std::string name = safe_stem(binary.path);
  if (!name.ends_with(".ptx") || std::ranges::count(reproduction.files, name, &PtxFile::name) != 0)
    name += format(".{}.ptx", reproduction.files.size() + 1);
  os::make_folder(reproduction.folder);
  os::write_new_file(format("{}/{}", reproduction.folder, name), text);
  // PTX for sm_90a compiles for nothing else.
  const cuda::Arch own = stored->entry.arch;
  reproduction.files.push_back({name, binary.path, text.size(),
                                gpu && own.suffix != cuda::Arch::Suffix::specific ? *gpu : own,
                                binary.modules[index].is_link_input(),
                                find_bodies(text, binary.modules[index].is_link_input())});
}

void extract_from_trace(const std::string& path, std::optional<cuda::Arch> gpu,
                        Reproduction& reproduction) {
  const trace::Trace trace = collect::open_saved_trace(path);
  const auto devices = trace.all<trace::Device>();
  if (devices.empty()) throw Error(format("the run of {} used no GPU", path));
  const image::Host host{.gpu = {devices.front()->capability},
                         .force_jit = collect::forces_jit(trace)};
  reproduction.versions.emplace_back(
      "GPU of the run", format("{}, with a driver for CUDA {}", devices.front()->name,
                               cuda::cuda_version_name(devices.front()->cuda_version)));
  const auto write_used = [&](const binaries::Binary& binary, const std::vector<size_t>& used) {
    for (const size_t index : used) write_ptx(binary, index, gpu.value_or(host.gpu), reproduction);
  };
  for (const auto& [file, message] : collect::walk_used_ptx(trace, host, write_used))
    reproduction.notes.push_back(format("Left out {}: {}.", file, message));
  if (reproduction.files.empty())
    throw Error(format("the run of {} compiled no PTX that lies in a file. {}", path,
                       join(reproduction.notes, " ")));
}

void extract_from_binary(const std::string& path, std::optional<cuda::Arch> gpu,
                         Reproduction& reproduction) {
  const binaries::Walk walk =
      binaries::walk_binaries({path}, {}, [&](const binaries::Binary& binary) {
        const auto needing_jit =
            gpu ? image::modules_needing_jit(binary.modules, binary.is_vendor_library(),
                                             {{gpu->number}}, false)
                : std::vector<size_t>();
        for (size_t index = 0; index < binary.modules.size(); ++index) {
          if (needing_jit.empty() || std::ranges::count(needing_jit, index) != 0)
            write_ptx(binary, index, gpu, reproduction);
        }
      });
  if (!walk.errors.empty())
    throw Error(format("{}: {}", walk.errors.front().path, walk.errors.front().message));
  if (reproduction.files.empty())
    throw Error(format("{} holds no PTX{}", path,
                       gpu ? format(" for {}; --gpu names another GPU", cuda::sm_name(*gpu)) : ""));
}

}  // namespace

void extract_ptx(const std::string& path, std::optional<cuda::Arch> gpu,
                 Reproduction& reproduction) {
  if (is_trace(path)) {
    extract_from_trace(path, gpu, reproduction);
    return;
  }
  const driver::Machine machine = driver::query_machine();
  if (!machine.gpus.empty()) {
    reproduction.versions.emplace_back(
        "GPU", format("{}, driver {}", machine.gpus.front().name, driver::kernel_module_version()));
    gpu = gpu.value_or(machine.gpus.front().arch);
  }
  extract_from_binary(path, gpu, reproduction);
}

}  // namespace jitprobe::commands::repro
