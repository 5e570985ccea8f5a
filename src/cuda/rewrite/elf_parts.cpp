#include "cuda/rewrite/elf_parts.h"

#include <algorithm>

namespace jitprobe::rewrite {

std::map<size_t, image::Modules> modules_by_section(const image::Elf& elf) {
  std::map<size_t, image::Modules> grouped;
  for (image::Module& module : image::find_modules_in_elf(elf.file))
    grouped[module.section_index].push_back(std::move(module));
  return grouped;
}

std::vector<Elf64_Shdr> section_headers_of(const image::Elf& elf) {
  std::vector<Elf64_Shdr> headers(elf.sections.size());
  std::ranges::transform(elf.sections, headers.begin(), &image::ElfSection::header);
  return headers;
}

}  // namespace jitprobe::rewrite
