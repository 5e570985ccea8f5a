#include "record/launch/until.h"

#include <cstring>

#include "support/error.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/records.h"

namespace jitprobe::launch {

Until parse_until(const std::string& text) {
  std::string_view rest = text;
  if (text == "first-kernel") return {Until::Kind::first_kernel, text};
  if (consume(rest, "output:")) return {Until::Kind::output, text, {}, Pattern(std::string(rest))};
  if (consume(rest, "nvtx:")) {
    if (rest.empty() || rest.size() >= trace::longest_range_name)
      throw Error(
          format("nvtx: needs a name of 1 to {} bytes after it", trace::longest_range_name - 1));
    return {.kind = Until::Kind::range, .text = text, .range = std::string(rest)};
  }
  if (!consume_number<double>(rest)) {
    throw Error(format(
        "'{}' is none of first-kernel, output:REGEX, nvtx:NAME and a duration such as 30s", text));
  }
  return {Until::Kind::duration, text, parse_duration(text)};
}

}  // namespace jitprobe::launch
