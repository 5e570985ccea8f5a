#include "cuda/image/module_search.h"

#include <cstddef>
#include <unordered_map>

#include "cuda/image/layout.h"

namespace jitprobe::image {
namespace {

// Walks the entries without throwing. Returns how many bytes were sound, and whether all were.
std::pair<uint64_t, bool> check_container(Bytes bytes) {
  if (!starts_with_container(bytes) || !bytes.holds(0, sizeof(ContainerHeader))) return {0, false};
  uint64_t room = bytes.read<ContainerHeader>(0, "").entries_size;
  uint64_t at = sizeof(ContainerHeader);
  if (room == 0 || !bytes.holds(at, room)) return {0, false};
  while (room >= sizeof(EntryHeader)) {
    const auto header = bytes.read<EntryHeader>(at, "");
    if (!fits_in(header, room)) break;
    at += header.header_size + header.padded_size;
    room -= header.header_size + header.padded_size;
  }
  return {at, room == 0};
}

}  // namespace

void add_listed_containers(Bytes section, std::string_view name, bool registered,
                           Modules& modules) {
  for (uint64_t at = 0;
       (at = section.text().find_first_not_of('\0', at)) != std::string_view::npos;) {
    modules.push_back({.container = parse_container(section.from(at, "")),
                       .section = name,
                       .registered = registered});
    at += modules.back().container.bytes.size();
  }
}

void add_embedded_containers(Bytes data, std::string_view name, Modules& modules) {
  // The signature's second byte is rare in other data, so the search skips far.
  for (uint64_t at = 0;
       (at = data.text().find("\xED\x55\xBA", at + 1)) != std::string_view::npos;) {
    const Bytes rest = data.from(at - 1, "");
    const auto [checked, is_sound] = check_container(rest);
    if (is_sound) modules.push_back({.container = parse_container(rest), .section = name});
    // Also past a failure, or nested signatures would make this quadratic.
    if (checked != 0) at += checked - 1;
  }
}

void apply_wrappers(Bytes section, const PointerReader& follow, Modules& modules) {
  std::unordered_map<uint64_t, size_t> module_at;
  for (size_t i = 0; i < modules.size(); ++i)
    module_at[modules[i].container.bytes.file_offset()] = i;

  for (uint64_t at = 0; section.holds(at, sizeof(WrapperHeader)); at += alignof(WrapperHeader)) {
    const auto wrapper = section.read<WrapperHeader>(at, "");
    if (wrapper.magic != WrapperHeader::expected_magic) continue;
    const auto target = follow(section.file_offset() + at + offsetof(WrapperHeader, container));
    const auto found = target ? module_at.find(*target) : module_at.end();
    if (found == module_at.end()) continue;
    modules[found->second].registered = true;
    modules[found->second].is_device_link = wrapper.version == WrapperHeader::device_link_version;
  }
}

}  // namespace jitprobe::image
