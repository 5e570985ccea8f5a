#include "record/collect/caches/products.h"

#include "os/descriptor.h"
#include "os/files.h"
#include "support/views.h"

namespace jitprobe::collect {

bool starts_like_product(std::string_view start) {
  using namespace std::string_view_literals;
  // A fat binary, LLVM's bitcode bare and wrapped, MLIR's, Tile IR, SPIR-V and a static library.
  constexpr std::array marks{"\x50\xED\x55\xBA"sv, "BC\xC0\xDE"sv, "\xDE\xC0\x17\x0B"sv,
                             "ML\xEFR"sv,          "\x7FTileIR"sv, "\x03\x02\x23\x07"sv,
                             "!<arch>\n"sv};
  if (std::ranges::any_of(marks, [start](auto mark) { return start.starts_with(mark); }))
    return true;
  // A cache may put a checksum or a key before the code. The type tells code from a core dump.
  constexpr size_t longest_preface = 256;
  constexpr size_t offset_of_type = 16;
  if (const size_t elf = first(start, longest_preface).find("\177ELF");
      elf != std::string_view::npos) {
    const std::string_view type = first(after(start, elf + offset_of_type), 2);
    return type == "\1\0"sv || type == "\2\0"sv || type == "\3\0"sv;
  }
  return (start.starts_with(".version ") || contains(start, "\n.version ")) &&
         contains(start, "\n.target sm_");
}

bool is_compile_product(const std::string& path) {
  if (!os::is_regular_file(path)) return false;
  std::string start;
  os::read_into(start, os::open_for_reading(path).get(), 4096);
  return starts_like_product(start);
}

}  // namespace jitprobe::collect
