#include <map>
#include <set>

#include "cuda/image/content.h"
#include "cuda/image/device_code.h"
#include "cuda/image/names.h"
#include "cuda/image/vendor.h"
#include "record/collect/collect.h"
#include "record/collect/optional_file.h"
#include "record/collect/used_ptx.h"
#include "support/lists.h"

namespace jitprobe::collect {
namespace {

// Unpacking costs time after the target has ended, and a report names one kernel of a file. Of the
// other images, and of NVIDIA's, only the size is noted.
constexpr size_t most_unpacked_per_file = 64;

using ImagesByAddress = std::map<uint64_t, trace::Span>;

using Hosts = std::vector<image::Host>;

Hosts hosts_of_run(const trace::Trace& trace) {
  const bool forced = forces_jit(trace);
  std::set<int> capabilities;
  for (const auto* device : trace.all<trace::Device>()) capabilities.insert(device->capability);
  return transformed(capabilities, [forced](int capability) {
    return image::Host{.gpu = {capability}, .force_jit = forced};
  });
}

// The loads that do not run natively on each GPU, by file.
std::map<std::string, ImagesByAddress> suspect_loads(const trace::Trace& trace,
                                                     const Hosts& hosts) {
  std::map<std::string, ImagesByAddress> suspects;
  for (const trace::Span& span : recorded_loads(trace)) {
    if (span.file.empty()) continue;
    const image::Entries entries = image::parse_entries(span.entries);
    const auto is_native = [&](const image::Host& host) {
      return image::select_entry(entries, host).verdict == image::Verdict::native;
    };
    // A library of NVIDIA's loads thousands of images that are meant for other GPUs.
    const bool has_ptx =
        std::ranges::count(entries, image::CodeKind::ptx, &image::Entry::kind) != 0;
    if (std::ranges::all_of(hosts, is_native) || (!has_ptx && image::is_vendor_library(span.file)))
      continue;
    suspects[std::string(span.file)].emplace(span.address, span);
  }
  return suspects;
}

std::optional<image::Container> container_at(image::Bytes file, uint64_t address) {
  if (address == 0) return image::parse_image(file);
  const auto offset = image::offset_at(file, address);
  return offset ? std::optional(image::parse_container(file.from(*offset, "a container")))
                : std::nullopt;
}

// All the PTX of a file that the GPU would have to compile for which one of its loads needs JIT.
uint64_t ptx_bytes_of_file(std::string_view path, const ImagesByAddress& loads,
                           const Hosts& hosts) {
  const auto host = std::ranges::find_if(hosts, [&loads](const image::Host& each) {
    return std::ranges::any_of(loads, [&each](const auto& load) {
      return image::select_entry(image::parse_entries(load.second.entries), each).verdict ==
             image::Verdict::jit;
    });
  });
  uint64_t bytes = 0;
  if (host == hosts.end()) return bytes;
  if_readable(path, [&](std::string_view content) {
    for (const image::Module& module : image::find_modules(image::Bytes(content))) {
      const image::EntryChoice choice =
          image::select_entry(image::entries_of(module.container), *host);
      if (choice.verdict == image::Verdict::jit)
        bytes += module.container.entries[*choice.entry].unpacked_size;
    }
  });
  return bytes;
}

void add_content(trace::Recording& recording, image::Bytes file, const trace::Span& load,
                 bool unpacks, uint64_t file_ptx_bytes) {
  const auto container = container_at(file, load.address);
  // The file may have been rebuilt while the target ran.
  if (!container || container->entries.empty() ||
      image::entries_of(*container) != image::parse_entries(load.entries)) {
    return;
  }
  trace::ImageContent record{
      .file = load.file, .address = load.address, .file_ptx_bytes = file_ptx_bytes};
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
  const Hosts hosts = hosts_of_run(recording.trace());
  for (const auto& suspect : suspect_loads(recording.trace(), hosts)) {
    // Going through one of NVIDIA's libraries would read much of it from the disk.
    const uint64_t file_ptx_bytes = image::is_vendor_library(suspect.first)
                                        ? 0
                                        : ptx_bytes_of_file(suspect.first, suspect.second, hosts);
    if_readable(suspect.first, [&](std::string_view content) {
      size_t count = 0;
      for (const auto& [address, load] : suspect.second) {
        add_content(recording, image::Bytes(content), load,
                    !image::is_vendor_library(load.file) && ++count <= most_unpacked_per_file,
                    file_ptx_bytes);
      }
    });
  }
}

}  // namespace jitprobe::collect
