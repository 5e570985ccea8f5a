#include "repro/kernel_bodies.h"

#include <utility>

#include "image/layout.h"

namespace jitprobe::repro {

std::vector<KernelBody> find_kernel_bodies(std::string_view ptx) {
  std::vector<KernelBody> bodies;
  KernelBody open;
  size_t depth = 0;
  std::string_view previous;
  for (std::string_view rest = ptx; !(rest = image::skip_blanks_and_comments(rest)).empty();) {
    const size_t at = ptx.size() - rest.size();
    const size_t length =
        rest[0] == '"' ? rest.find('"', 1) + 1 : rest.find_first_of(" \t\r\n(){};/\"");
    const std::string_view token = first(rest, std::max<size_t>(length, 1));
    rest.remove_prefix(token.size());
    if (previous == ".entry") open.name = token;
    if (token == ";" && depth == 0 && !previous.starts_with('"')) open = {};
    if (token == "{" && depth++ == 0) open.begin = at + 1;
    if (token == "}" && depth != 0 && --depth == 0 && !open.name.empty()) {
      open.end = at;
      bodies.push_back(std::exchange(open, {}));
    }
    previous = token;
  }
  return bodies;
}

std::string with_only_kernel(std::string_view ptx, const std::vector<KernelBody>& bodies,
                             std::string_view name) {
  if (contains(after(ptx, bodies.empty() ? 0 : bodies.back().end), ".debug_info"))
    return std::string(ptx);
  std::string out;
  size_t copied = 0;
  for (const KernelBody& body : bodies) {
    if (body.name == name) continue;
    out.append(ptx.substr(copied, body.begin - copied)).append(" ret; ");
    copied = body.end;
  }
  return out.append(ptx.substr(copied));
}

}  // namespace jitprobe::repro
