#include "commands/inspect/extraction.h"

#include "cuda/image/names.h"
#include "os/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::commands::inspect {

Extraction::Extraction(std::string folder) : folder_(std::move(folder)) {
  os::make_folder(folder_);
}

std::vector<std::string> Extraction::write(const binaries::Binary& binary) {
  std::string stem = stems_.emplace_back(safe_stem(binary.path));
  if (const auto uses = std::ranges::count(stems_, stem); uses > 1) stem += format("~{}", uses);
  std::vector<std::string> paths;
  std::string storage;
  for (size_t m = 0; m < binary.modules.size(); ++m) {
    const auto& entries = binary.modules[m].container.entries;
    for (size_t e = 0; e < entries.size(); ++e) {
      std::string& path = paths.emplace_back();
      if (entries[e].packing == image::Packing::unreadable) continue;
      path =
          format("{}/{}.{}.{}.{}.{}", folder_, stem, m + 1, e + 1,
                 image::entry_name(entries[e].entry), names_of(entries[e].entry.kind).file_ending);
      os::write_new_file(path, image::unpack(entries[e], storage).text());
    }
  }
  return paths;
}

}  // namespace jitprobe::commands::inspect
