#include "cuda/image/host_files/pe.h"

#include "cuda/image/module_search.h"

namespace jitprobe::image {
namespace {

constexpr uint64_t header_pointer_offset = 0x3C;

struct Section {
  std::string_view name;  // Its first eight characters.
  uint32_t address;
  Bytes content;
  bool is_code;
};

struct Pe {
  Bytes optional_header;  // Empty in a 32-bit file.
  std::vector<Section> sections;

  std::optional<Bytes> at_address(uint64_t relative) const {
    for (const Section& section : sections) {
      if (relative - section.address < section.content.size())
        return section.content.from(relative - section.address, "");
    }
    return std::nullopt;
  }
};

Pe parse_pe(Bytes file) {
  constexpr uint64_t file_header_size = 24;
  constexpr uint64_t section_header_size = 40;
  constexpr uint16_t max_sections = 96;
  constexpr uint16_t magic_of_64_bit = 0x20B;
  constexpr uint32_t executable_flag = 0x20000000;

  const Bytes header =
      file.from(file.read<uint32_t>(header_pointer_offset, "the DOS header"), "the PE header");
  const auto section_count = header.read<uint16_t>(6, "the PE header");
  if (section_count > max_sections) header.fail(6, "there are more sections than Windows loads");
  const Bytes optional = header.part(file_header_size, header.read<uint16_t>(20, "the PE header"),
                                     "the optional header");
  Pe pe{optional.read<uint16_t>(0, "the optional header") == magic_of_64_bit ? optional : Bytes(),
        {}};
  for (uint64_t i = 0; i < section_count; ++i) {
    const Bytes row = header.part(file_header_size + optional.size() + i * section_header_size,
                                  section_header_size, "the section table");
    const uint32_t size = std::min(row.read<uint32_t>(8, ""), row.read<uint32_t>(16, ""));
    pe.sections.push_back({first(row.name_at(0, ""), 8), row.read<uint32_t>(12, ""),
                           file.part(row.read<uint32_t>(20, ""), size, "a section"),
                           (row.read<uint32_t>(36, "") & executable_flag) != 0});
  }
  return pe;
}

}  // namespace

bool is_pe(Bytes file) {
  return file.text().starts_with("MZ") && file.holds(header_pointer_offset, sizeof(uint32_t)) &&
         after(file.text(), file.read<uint32_t>(header_pointer_offset, ""))
             .starts_with(std::string_view("PE\0\0", 4));
}

uint16_t machine_of_pe(Bytes file) {
  const uint64_t header = file.read<uint32_t>(header_pointer_offset, "the DOS header");
  return file.read<uint16_t>(header + 4, "the PE header");
}

std::optional<uint64_t> pe_offset_of_address(Bytes file, uint64_t address) {
  const auto bytes = parse_pe(file).at_address(address);
  return bytes ? std::optional(bytes->file_offset()) : std::nullopt;
}

std::optional<uint64_t> pe_address_of_offset(Bytes file, uint64_t offset) {
  for (const Section& section : parse_pe(file).sections) {
    const uint64_t within = offset - section.content.file_offset();
    if (within < section.content.size()) return section.address + within;
  }
  return std::nullopt;
}

std::vector<std::string> read_pe_imports(Bytes file) {
  struct Directory {
    uint64_t index;
    uint64_t row_size;
    uint64_t name_field;
  };
  constexpr uint64_t first_directory = 112;
  constexpr size_t max_imports = 4096;
  const Pe pe = parse_pe(file);
  std::vector<std::string> names;
  for (const Directory directory : {Directory{1, 20, 12}, Directory{13, 32, 4}}) {
    const uint64_t field = first_directory + directory.index * 8;
    if (!pe.optional_header.holds(field, sizeof(uint32_t))) continue;
    const Bytes table =
        pe.at_address(pe.optional_header.read<uint32_t>(field, "")).value_or(Bytes());
    for (uint64_t at = 0; table.holds(at, directory.row_size) && names.size() < max_imports;
         at += directory.row_size) {
      const auto name = pe.at_address(table.read<uint32_t>(at + directory.name_field, ""));
      if (!name) break;
      names.emplace_back(name->name_at(0, ""));
    }
  }
  return names;
}

Modules find_modules_in_pe(Bytes file) {
  const Pe pe = parse_pe(file);
  Modules modules;
  Bytes wrappers;
  for (const Section& section : pe.sections) {
    if (section.name == ".nvFatBi") {
      wrappers = section.content;
    } else if (section.name == ".nv_fatb" || section.name == "__nv_rel") {
      add_listed_containers(section.content, section.name, false, modules);
    } else if (!section.is_code) {
      add_embedded_containers(section.content, section.name, modules);
    }
  }
  if (wrappers.size() == 0 || pe.optional_header.size() == 0) return modules;
  const auto base = pe.optional_header.read<uint64_t>(24, "the optional header");
  const auto follow = [&](uint64_t at) -> std::optional<uint64_t> {
    const auto target = file.holds(at, sizeof base)
                            ? pe.at_address(file.read<uint64_t>(at, "") - base)
                            : std::nullopt;
    return target ? std::optional(target->file_offset()) : std::nullopt;
  };
  apply_wrappers(wrappers, follow, modules);
  return modules;
}

}  // namespace jitprobe::image
