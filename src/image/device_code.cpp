#include "image/device_code.h"

#include "image/elf.h"
#include "image/layout.h"
#include "image/module_search.h"
#include "image/pe.h"

namespace jitprobe::image {

FileKind kind_of(Bytes file) {
  const std::string_view text = file.text();
  if (is_elf(file)) {
    if (!file.holds(0, sizeof(Elf64_Ehdr))) return FileKind::elf;
    const auto header = file.read<Elf64_Ehdr>(0, "");
    // CUDA has had no 32-bit or big-endian host since release 11.
    if (header.e_ident[EI_CLASS] == ELFCLASS32 || header.e_ident[EI_DATA] == ELFDATA2MSB)
      return FileKind::unknown;
    return entry_of_cubin(header) ? FileKind::image : FileKind::elf;
  }
  if (is_pe(file)) return FileKind::pe;
  if (text.starts_with("!<arch>\n") || text.starts_with("!<thin>\n")) return FileKind::archive;
  if (text.starts_with("PK\3\4")) return FileKind::zip;
  return text.starts_with("\x50\xED\x55\xBA") || entry_of_ptx(text) ? FileKind::image
                                                                    : FileKind::unknown;
}

Modules find_modules(Bytes file) {
  Modules modules;
  switch (kind_of(file)) {
    case FileKind::elf:
      return find_modules_in_elf(file);
    case FileKind::pe:
      return find_modules_in_pe(file);
    case FileKind::archive:
      return find_modules_in_archive(file);
    case FileKind::image:
      if (is_elf(file)) parse_elf(file);  // A cut cubin is an error, not a cubin.
      if (is_elf(file) || entry_of_ptx(file.text())) {
        modules.push_back({.container = *parse_image(file), .registered = true});
      } else {
        add_listed_containers(file, "", true, modules);
      }
      return modules;
    default:
      return modules;
  }
}

}  // namespace jitprobe::image
