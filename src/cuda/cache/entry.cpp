#include "cuda/cache/entry.h"

#include "cuda/image/content.h"
#include "cuda/image/elf.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::cache {

std::optional<Entry> parse_entry(std::string_view file) {
  constexpr uint32_t known_layout = 0x41;
  constexpr size_t header_size = 28;
  constexpr size_t build_size = 19;
  const image::Bytes bytes(file);
  if (!bytes.holds(0, header_size) || bytes.read<uint32_t>(0, "") != known_layout)
    return std::nullopt;
  const auto key_size = bytes.read<uint64_t>(4, "");
  const auto value_size = bytes.read<uint64_t>(12, "");
  if (key_size < build_size || !bytes.holds(header_size, key_size) ||
      !bytes.holds(header_size + key_size, value_size))
    return std::nullopt;
  const std::string_view key = file.substr(header_size, key_size);
  Entry entry{.build = first(key, build_size),
              .request = after(key, build_size),
              .value = file.substr(header_size + key_size, value_size)};
  std::string_view input = entry.request;
  if (!consume(input, "HOST64")) return entry;
  const std::string_view target = input;
  if (consume(input, "sm_") && cuda::consume_arch(input))
    entry.target = first(target, target.size() - input.size());
  entry.ptx = essential_ptx(input);
  return entry;
}

std::string_view essential_ptx(std::string_view text) {
  constexpr size_t longest_preamble = size_t{64} * 1024;
  text = after(text, first(text, longest_preamble).find(".version"));
  text = first(text, text.find('\0'));
  return first(text, text.find_last_of("};") + 1);
}

size_t hash_of_ptx(std::string_view text) {
  return std::hash<std::string_view>()(essential_ptx(text));
}

std::set<size_t> ptx_hashes_of(const image::Modules& modules) {
  std::set<size_t> hashes;
  std::string storage;
  for (const image::Module& module : modules) {
    for (const image::StoredEntry& stored : module.container.entries) {
      if (stored.entry.kind == image::CodeKind::ptx && stored.packing != image::Packing::unreadable)
        hashes.insert(hash_of_ptx(unpack(stored, storage).text()));
    }
  }
  return hashes;
}

std::vector<std::string> kernels_of(const Entry& entry) {
  const image::Bytes value(entry.value);
  try {
    return (image::is_elf(value) ? image::read_cubin(value) : image::read_ptx(entry.ptx)).kernels;
  } catch (const Error&) {
    return {};
  }
}

std::string describe_build(std::string_view build) {
  const size_t month =
      std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(first(build, 3));
  const auto day = parse_number<int>(trimmed(first(after(build, 4), 2)));
  if (month == std::string_view::npos || !day) return std::string(build);
  return format("{}-{:02}-{:02} {}", first(after(build, 7), 4), month / 3 + 1, *day,
                after(build, 11));
}

}  // namespace jitprobe::cache
