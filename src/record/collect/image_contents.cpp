#include <map>
#include <set>

#include "cuda/image/content.h"
#include "cuda/image/elf.h"
#include "cuda/image/names.h"
#include "cuda/image/vendor.h"
#include "record/collect/collect.h"
#include "record/collect/optional_file.h"
#include "record/collect/used_ptx.h"

namespace jitprobe::collect {
namespace {

// Unpacking costs time after the target has ended, and a report names one kernel of a file. Of the
// other images, and of NVIDIA's, only the size is noted.
constexpr size_t most_unpacked_per_file = 64;

using ImagesByAddress = std::map<uint64_t, trace::Span>;

// The loads that do not run natively on each GPU, by file.
std::map<std::string, ImagesByAddress> suspect_loads(const trace::Trace& trace) {
  const bool forced = forces_jit(trace);
  std::set<int> capabilities;
  for (const auto* device : trace.all<trace::Device>()) capabilities.insert(device->capability);

  std::map<std::string, ImagesByAddress> suspects;
  for (const trace::Span& span : recorded_loads(trace)) {
    if (span.file.empty()) continue;
    const image::Entries entries = image::parse_entries(span.entries);
    const auto is_native = [&](int capability) {
      return image::select_entry(entries, {.gpu = {capability}, .force_jit = forced}).verdict ==
             image::Verdict::native;
    };
    // A library of NVIDIA's loads thousands of images that are meant for other GPUs.
    const bool has_ptx =
        std::ranges::count(entries, image::CodeKind::ptx, &image::Entry::kind) != 0;
    if (std::ranges::all_of(capabilities, is_native) ||
        (!has_ptx && image::is_vendor_library(span.file)))
      continue;
    suspects[std::string(span.file)].emplace(span.address, span);
  }
  return suspects;
}

std::optional<image::Container> container_at(image::Bytes file, uint64_t address) {
  if (address == 0) return image::parse_image(file);
  const auto offset = image::offset_of_address(image::parse_elf(file), address);
  return offset ? std::optional(image::parse_container(file.from(*offset, "a container")))
                : std::nullopt;
}

void add_content(trace::Recording& recording, image::Bytes file, const trace::Span& load,
                 bool unpacks) {
  const auto container = container_at(file, load.address);
  // The file may have been rebuilt while the target ran.
  if (!container || container->entries.empty() ||
      image::entries_of(*container) != image::parse_entries(load.entries)) {
    return;
  }
  trace::ImageContent record{load.file, load.address};
  for (const image::StoredEntry& stored : container->entries) {
    if (stored.entry.kind == image::CodeKind::ptx) record.ptx_bytes = stored.unpacked_size;
  }
  const image::StoredEntry& entry = container->entries.back();
  const image::Content content = unpacks ? image::read_content(entry) : image::Content();
  if (!content.kernels.empty()) {
    record.kernel_count = content.kernels.size();
    record.first_kernel = content.kernels.front();
    record.source_name = entry.source_name;
    record.is_debug = content.is_debug;
    record.toolkit = content.toolkit.value_or(0);
  }
  if (record.kernel_count != 0 || record.ptx_bytes != 0) recording.add(record);
}

}  // namespace

void add_image_contents(trace::Recording& recording) {
  for (const auto& suspect : suspect_loads(recording.trace())) {
    if_readable(suspect.first, [&](std::string_view content) {
      size_t count = 0;
      for (const auto& [address, load] : suspect.second) {
        add_content(recording, image::Bytes(content), load,
                    !image::is_vendor_library(load.file) && ++count <= most_unpacked_per_file);
      }
    });
  }
}

}  // namespace jitprobe::collect
