#include "commands/repro/source_names.h"

#include <map>

#include "cuda/image/elf.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "support/views.h"

namespace jitprobe::commands::repro {
namespace {

// nvcc compiles kernels.cu by way of tmpxft_00000834_00000000-6_kernels.cudafe1.cpp.
std::string stem_of_source(std::string_view path) {
  std::string_view name = base_name(path);
  if (name.starts_with("tmpxft_")) name = after(name, name.find('_', name.find('-')) + 1);
  return std::string(first(name, name.find('.')));
}

// By the offset of the container. The local symbols of each source file follow its name, and nvcc
// calls the container's one fatbinData.
std::map<uint64_t, std::string> sources_in_symbols(image::Bytes file) {
  std::map<uint64_t, std::string> sources;
  if (!image::is_elf(file)) return sources;
  const image::Elf elf = image::parse_elf(file);
  std::string_view source;
  for_each_symbol(elf, [&](const Elf64_Sym& symbol, std::string_view name) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) source = name;
    if (name != "fatbinData" || symbol.st_shndx >= elf.sections.size()) return;
    const Elf64_Shdr& section = elf.sections[symbol.st_shndx].header;
    sources[section.sh_offset + symbol.st_value - section.sh_addr] = stem_of_source(source);
  });
  return sources;
}

}  // namespace

std::vector<std::string> find_source_names(const binaries::Binary& binary) {
  std::map<uint64_t, std::string> by_offset;
  if (os::is_regular_file(binary.path))
    by_offset = sources_in_symbols(image::Bytes(os::MappedFile(binary.path).content()));
  std::vector<std::string> names;
  for (const image::Module& module : binary.modules) {
    const auto& entries = module.container.entries;
    std::string name = stem_of_source(entries.empty() ? "" : entries.front().source_name);
    if (name.empty()) name = stem_of_source(module.member);
    names.push_back(name.empty() ? by_offset[module.container.bytes.file_offset()] : name);
  }
  return names;
}

}  // namespace jitprobe::commands::repro
