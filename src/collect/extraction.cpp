#include "collect/extraction.h"

#include <fcntl.h>

#include <filesystem>

#include "image/names.h"
#include "support/descriptor.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

// A name from a wheel may be anything, so only harmless characters are kept.
std::string safe_stem(std::string_view path) {
  std::string stem(first(base_name(path), 128));
  std::ranges::replace_if(
      stem,
      [](char c) {
        return (upper(c) < 'A' || upper(c) > 'Z') && !contains("0123456789.+-", {&c, 1});
      },
      '_');
  if (stem.empty() || stem[0] == '.' || stem[0] == '-') stem.insert(stem.begin(), '_');
  return stem;
}

void write_new_file(const std::string& path, std::string_view content) {
  // O_EXCL also refuses a link that someone has put there.
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  const int error = file.is_open() ? write_all(file.get(), content) : errno;
  if (error == 0) return;
  if (file.is_open()) unlink(path.c_str());
  throw Error(format("cannot write {}: {}", path, describe_errno(error)));
}

}  // namespace

Extraction::Extraction(std::string folder) : folder_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw Error(format("cannot create {}: {}", folder_, error.message()));
}

std::vector<std::string> Extraction::write(const Binary& binary) {
  constexpr std::array extensions{"cubin", "ptx", "ltoir", "bin"};
  std::string stem = stems_.emplace_back(safe_stem(binary.path));
  if (const auto uses = std::ranges::count(stems_, stem); uses > 1) stem += format("~{}", uses);
  std::vector<std::string> paths;
  std::string storage;
  for (size_t m = 0; m < binary.modules.size(); ++m) {
    const auto& entries = binary.modules[m].container.entries;
    for (size_t e = 0; e < entries.size(); ++e) {
      std::string& path = paths.emplace_back();
      if (entries[e].packing == image::Packing::unreadable) continue;
      path = format("{}/{}.{}.{}.{}.{}", folder_, stem, m + 1, e + 1,
                    image::entry_name(entries[e].entry),
                    extensions.at(static_cast<size_t>(entries[e].entry.kind)));
      write_new_file(path, image::unpack(entries[e], storage).text());
    }
  }
  return paths;
}

}  // namespace jitprobe::collect
