#include "cuda/rewrite/elf_parts.h"

namespace jitprobe::rewrite {

std::map<size_t, image::Modules> modules_by_section(const image::Elf& elf) {
  std::map<size_t, image::Modules> grouped;
  for (image::Module& module : image::find_modules_in_elf(elf.file))
    grouped[module.section_index].push_back(std::move(module));
  return grouped;
}

}  // namespace jitprobe::rewrite
