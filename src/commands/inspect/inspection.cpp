#include "commands/inspect/inspection.h"

#include "cuda/image/linkage.h"
#include "support/text.h"

namespace jitprobe::commands::inspect {
namespace {

using namespace analysis;
image::Host host_of(const Fleet& fleet, cuda::Arch gpu) {
  return {gpu,
          fleet.driver ? std::optional(fleet.driver->ptx) : std::nullopt,
          !fleet.settings.force_jit.empty(),
          !fleet.settings.disable_jit.empty(),
          !fleet.settings.force_tile_jit.empty(),
          !fleet.settings.disable_tile_jit.empty()};
}

void list_module(const image::Module& module, size_t index, const image::Predictor& predictor,
                 const Fleet& fleet, std::vector<ListedEntry>& list) {
  const size_t first_entry = list.size();
  const std::string place = module.member.empty() ? std::string(module.section)
                                                  : format("{}:{}", module.member, module.section);
  for (const image::StoredEntry& stored : module.container.entries) {
    list.push_back(
        {index + 1, place, stored.entry, stored.packing, stored.stored_size, stored.unpacked_size});
  }
  const image::Entries entries = image::entries_of(module.container);
  for (const cuda::Arch gpu : fleet.gpus) {
    const auto picked = image::select_entry(entries, host_of(fleet, gpu)).entry;
    if (picked && predictor.is_consulted(index, host_of(fleet, gpu)))
      list[first_entry + *picked].picked_for.push_back(gpu);
  }
}

bool finalises_on(const image::Host& host, const image::Modules& modules,
                  const image::Predictor& predictor) {
  for (size_t index = 0; index < modules.size(); ++index) {
    const image::StoredEntry* picked = picked_entry(modules[index].container, host);
    if (picked != nullptr && predictor.is_consulted(index, host) &&
        image::needs_finalising(picked->entry, host.gpu) && may_have_code(*picked))
      return true;
  }
  return false;
}

bool is_ptx_for_linking(const image::Modules& modules) {
  if (modules.empty()) return false;
  const auto& entries = modules.front().container.entries;
  return !entries.empty() && entries.front().header.size() == 0 &&
         entries.front().entry.kind == image::CodeKind::ptx &&
         image::use_of_ptx(entries.front().payload.text()) == image::PtxUse::link;
}

}  // namespace

size_t InspectedFile::count(image::CodeKind kind) const {
  const auto kind_of = [](const auto& sized) { return sized.first.kind; };
  return static_cast<size_t>(std::ranges::count(bytes, kind, kind_of));
}

std::optional<InspectedFile> inspect_file(const binaries::Binary& binary, const Fleet& fleet,
                                          bool list_entries) {
  const image::Modules& modules = binary.modules;
  InspectedFile file{.path = binary.path,
                     .is_vendor_library = binary.is_vendor_library(),
                     .containers = modules.size(),
                     .is_for_linking = is_ptx_for_linking(modules),
                     .shipped = binary.shipped};
  image::Predictor predictor(modules, file.is_vendor_library);
  if (!list_entries && !predictor.has_code()) return std::nullopt;
  for (const cuda::Arch gpu : fleet.gpus) {
    file.predictions.push_back(predictor.predict(host_of(fleet, gpu)));
    if (finalises_on(host_of(fleet, gpu), modules, predictor)) file.finalising_gpus.insert(gpu);
  }
  for (size_t index = 0; index < modules.size(); ++index) {
    const auto& entries = modules[index].container.entries;
    const std::vector<bool> kept =
        image::entries_kept_for(image::entries_of(modules[index].container), fleet.gpus);
    for (size_t i = 0; i < entries.size(); ++i) {
      file.bytes[{entries[i].entry.kind, entries[i].entry.arch}] += entries[i].stored_size;
      if (kept[i]) file.used.insert({entries[i].entry.kind, entries[i].entry.arch});
      if (!kept[i]) file.prunable_bytes += entries[i].stored_size;
    }
    if (list_entries) list_module(modules[index], index, predictor, fleet, file.entries);
  }
  if ((fleet.driver || !file.is_vendor_library) &&
      (file.count(image::CodeKind::cubin) != 0 ||
       std::ranges::any_of(modules, &image::Module::registered)))
    file.toolkit = image::newest_toolkit_of(modules);
  file.needs_newer_driver =
      fleet.driver && cuda::needs_newer_driver(file.toolkit, fleet.driver->cuda_version);
  if (!file.is_vendor_library) {
    file.without_ptx =
        predictor.predict({image::future_gpu}).affected[image::Verdict::no_image].modules.size();
  }
  return file;
}

}  // namespace jitprobe::commands::inspect
