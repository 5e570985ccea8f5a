#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include "support/text.h"

namespace jitprobe {

std::string format_values(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

}  // namespace jitprobe
