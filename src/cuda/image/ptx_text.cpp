#include "cuda/image/ptx_text.h"

#include <cstring>

#include "support/views.h"

namespace jitprobe::image {

bool holds_ptx_string(std::string_view file) {
  constexpr std::string_view mark = ".target sm_";
  while (const void* found = memmem(file.data(), file.size(), mark.data(), mark.size())) {
    const auto at = static_cast<size_t>(static_cast<const char*>(found) - file.data());
    const std::string_view before = first(file, at);
    file.remove_prefix(at);
    const std::string_view rest = next_field(file, '\0');
    // A compiler has each of these words too, but in strings of their own.
    if (contains(after(before, before.rfind('\0') + 1), ".version") &&
        (contains(rest, ".entry") || contains(rest, ".func")))
      return true;
  }
  return false;
}

}  // namespace jitprobe::image
