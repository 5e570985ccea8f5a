#include "commands/bake/remaining_ptx.h"

#include "cuda/binaries/archives.h"
#include "cuda/image/content.h"
#include "cuda/image/module_search.h"
#include "cuda/image/ptx_text.h"
#include "os/mapped_file.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

bool may_reveal_ptx(const image::StoredEntry& stored) {
  return stored.entry.kind != image::CodeKind::cubin ||
         stored.packing == image::Packing::unreadable || read_content(stored).has_ptx_text;
}

// Empty if it has none.
std::string describe_ptx_in(image::Bytes bytes) {
  image::Modules modules = image::find_modules(bytes);
  if (image::kind_of(bytes) == image::FileKind::unknown)
    image::add_embedded_containers(bytes, "", modules);
  const auto count =
      static_cast<uint64_t>(std::ranges::count_if(modules, [](const image::Module& module) {
        return std::ranges::any_of(module.container.entries, may_reveal_ptx);
      }));
  if (count != 0) return format("PTX or IR stays in {}", counted(count, "container"));
  return image::holds_ptx_string(bytes.text())
             ? "PTX stays in it as a string, which only its source can drop"
             : "";
}

void search(const std::string& path, const std::string& name, uint64_t& room, int depth,
            std::vector<binaries::FileProblem>& found) {
  try {
    const os::MappedFile file(path);
    if (!binaries::is_packed(name, file.content())) {
      if (std::string problem = describe_ptx_in(image::Bytes(file.content())); !problem.empty())
        found.push_back({name, std::move(problem)});
      return;
    }
    if (depth == binaries::max_nesting) throw Error(format("it lies within {} archives", depth));
    binaries::for_each_member(
        path, room,
        [](std::string_view /*name*/, std::string_view start) { return !start.empty(); },
        [&](const std::string& member, const std::string& unpacked) {
          search(unpacked, format("{}!{}", name, member), room, depth + 1, found);
        });
  } catch (const Error& error) {
    found.push_back({name, format("it could not be searched for PTX: {}", error.what())});
  }
}

}  // namespace

std::vector<binaries::FileProblem> find_remaining_ptx(const std::string& path,
                                                      const std::string& name) {
  std::vector<binaries::FileProblem> found;
  uint64_t room = binaries::max_archive_size;
  search(path, name, room, 0, found);
  return found;
}

}  // namespace jitprobe::commands::bake
