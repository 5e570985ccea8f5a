#include "cuda/rewrite/rewrite.h"

#include <tuple>

#include "cuda/image/elf.h"
#include "cuda/rewrite/container_writer.h"
#include "support/error.h"

namespace jitprobe::rewrite {
namespace {

Pieces rewrite_bare_images(Bytes file, const Replacements& replacements) {
  Pieces whole;
  for (const image::Module& module : image::find_modules(file))
    whole.add(replacements.content_of(module));
  return whole;
}

}  // namespace

Pieces Replacements::content_of(const image::Module& module) const {
  const auto found = containers_.find(key_of(module));
  return found == containers_.end() ? Pieces().refer_to(module.container.bytes.text())
                                    : found->second;
}

image::Entries Replacements::entries_of(const image::Module& module) const {
  const std::string replaced = has(module) ? content_of(module).joined() : "";
  const bool is_container = image::starts_with_container(Bytes(replaced));
  return image::entries_of(is_container ? image::parse_container(Bytes(replaced))
                                        : module.container);
}

void Replacements::overwrite(const image::Module& module, Splices& file) {
  if (!has(module)) return;
  const Bytes old = module.container.bytes;
  Pieces container = content_of(module);
  if (container.size() > old.size()) container = compressed_container(container);
  if (container.size() > old.size()) {
    containers_.erase(key_of(module));
  } else {
    file.overwrite(old.file_offset(), container.add_zeros(old.size() - container.size()));
  }
}

Pieces rewrite_file(Bytes file, Replacements& replacements) {
  switch (image::kind_of(file)) {
    case image::FileKind::image:
      return rewrite_bare_images(file, replacements);
    case image::FileKind::archive:
      return rewrite_static_library(file, replacements);
    case image::FileKind::elf:
      return image::parse_elf(file).header.e_type == ET_REL
                 ? rewrite_object_file(file, replacements)
                 : rewrite_linked_file(file, replacements);
    default:
      throw Error("only Linux binaries can be rewritten");
  }
}

void check_rewritten(Bytes rewritten, const image::Modules& before,
                     const Replacements& replacements) {
  using Summary = std::tuple<image::Entries, bool, bool>;
  std::multiset<Summary> expected;
  std::multiset<Summary> found;
  const auto add = [](auto& all, const image::Module& module, const image::Entries& entries) {
    // An empty container is found only where a wrapper leads to it.
    if (module.registered || !entries.empty())
      all.emplace(entries, module.registered, module.is_device_link);
  };
  for (const image::Module& module : before) add(expected, module, replacements.entries_of(module));
  for (const image::Module& module : image::find_modules(rewritten))
    add(found, module, entries_of(module.container));
  if (found != expected)
    throw Error(
        "the rewritten file does not hold the device code that it should; please report this");
}

}  // namespace jitprobe::rewrite
