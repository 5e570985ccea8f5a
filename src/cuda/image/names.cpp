#include "cuda/image/names.h"

#include "cuda/arch/names.h"
#include "support/text.h"

namespace jitprobe::image {

std::string entry_name(const Entry& entry) {
  return std::string(names_of(entry.kind).prefix) + cuda::to_string(entry.arch);
}

Entries parse_entries(std::string_view text) {
  Entries entries;
  while (!text.empty()) {
    const auto entry = parse_entry(next_field(text, ' '));
    if (!entry) return {};
    entries.push_back(*entry);
  }
  return entries;
}

std::vector<Entries> parse_link_inputs(std::string_view text) {
  std::vector<Entries> inputs;
  while (!text.empty()) {
    Entries input = parse_entries(next_field(text, '|'));
    if (!input.empty()) inputs.push_back(std::move(input));
  }
  return inputs;
}

std::string describe_entries(Entries entries) {
  constexpr std::array<std::pair<CodeKind, std::string_view>, 3> labels{
      {{CodeKind::cubin, "machine code"}, {CodeKind::ptx, "PTX"}, {CodeKind::lto_ir, "LTO-IR"}}};
  std::ranges::sort(entries);
  std::vector<std::string> parts;
  for (const auto& [kind, label] : labels) {
    std::vector<std::string> names;
    for (const Entry& entry : entries) {
      if (entry.kind == kind && (names.empty() || names.back() != entry_name(entry))) {
        names.push_back(entry_name(entry));
      }
    }
    if (!names.empty()) parts.push_back(format("{} for {}", label, listed(names)));
  }
  if (holds(entries, CodeKind::tile_ir)) parts.emplace_back("Tile IR");
  if (parts.empty()) return "no device code";
  return (parts.size() == 1 ? "only " : "") + join(parts, ", and ");
}

}  // namespace jitprobe::image
