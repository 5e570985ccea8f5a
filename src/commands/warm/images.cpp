#include "commands/warm/images.h"

#include <algorithm>

#include "cuda/image/prediction.h"
#include "os/files.h"
#include "record/collect/used_ptx.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::warm {
namespace {

Extent extent_of(const image::Module& module) {
  return {module.container.bytes.file_offset(), module.container.bytes.size()};
}

uint64_t ptx_bytes_of(const image::Module& module, const image::Host& host) {
  const image::EntryChoice picked = image::select_entry(image::entries_of(module.container), host);
  return picked.verdict == image::Verdict::jit
             ? module.container.entries[*picked.entry].unpacked_size
             : 0;
}

void add_images(const binaries::Binary& binary, const std::vector<size_t>& wanted,
                const image::Host& host, std::vector<Image>& images) {
  if (!wanted.empty() && !os::is_regular_file(binary.path))
    throw Error("it is in a wheel; install that, and warm its folder");
  const auto link = std::find_if(binary.modules.begin(), binary.modules.end(),
                                 [](const image::Module& module) { return module.is_device_link; });
  bool needs_link = false;
  for (const size_t index : wanted) {
    const image::Module& module = binary.modules[index];
    needs_link |= module.is_link_input();
    if (!module.is_link_input())
      images.push_back({binary.path, extent_of(module), {}, ptx_bytes_of(module, host), host.gpu});
  }
  // The inputs of a device link are compiled in another way than a module, and only as a part of
  // it.
  if (!needs_link) return;
  if (link == binary.modules.end())
    throw Error("its relocatable code is not linked yet; warm the program that it goes into");
  Image linked{binary.path, extent_of(*link), {}, 0, host.gpu};
  for (const image::Module& module : binary.modules) {
    if (!module.is_link_input()) continue;
    linked.link_inputs.push_back(extent_of(module));
    linked.ptx_bytes += ptx_bytes_of(module, host);
  }
  images.push_back(std::move(linked));
}

bool uses_linker(const trace::Trace& trace) {
  return std::ranges::any_of(trace.all<trace::Span>(), [](const trace::Span* span) {
    return span->call.starts_with("cuLinkAdd") && contains(span->entries, "compute_");
  });
}

}  // namespace

Workload select_images(const Sources& sources, const image::Host& host) {
  Workload selection;
  const auto add = [&](const binaries::Binary& binary, std::vector<size_t> wanted) {
    // Whether the driver has cached Tile IR cannot be asked in the way that it is for PTX.
    const auto has_tile_ir = [&binary](size_t index) {
      return has_kind(binary.modules[index], image::CodeKind::tile_ir);
    };
    if (std::erase_if(wanted, has_tile_ir) != 0)
      selection.notes.push_back(format(
          "Left out the Tile IR of {}, which the driver still has to compile.", binary.path));
    add_images(binary, wanted, host, selection.images);
  };
  if (sources.trace) {
    if (uses_linker(*sources.trace))
      selection.notes.emplace_back(
          "The run also gave PTX to the driver's linker (cuLinkAdd), which warm cannot prepare "
          "for.");
    for (const auto& [path, message] : collect::walk_used_ptx(*sources.trace, host, add))
      selection.notes.push_back(format("Left out {}: {}.", path, message));
  }
  const binaries::Walk walk = binaries::walk_binaries(
      sources.paths, {.with_libraries = true}, [&](const binaries::Binary& binary) {
        add(binary, image::modules_needing_jit(binary.modules, binary.is_vendor_library(), host,
                                               sources.all));
      });
  selection.errors = walk.errors;
  for (const auto& [path, name] : walk.missing_libraries)
    selection.notes.push_back(format("{} needs {}, which was not found.", base_name(path), name));
  std::ranges::stable_sort(selection.images, std::greater{}, &Image::ptx_bytes);
  return selection;
}

}  // namespace jitprobe::commands::warm
