#include "commands/repro/kernel_bodies.h"

#include <map>
#include <set>
#include <utility>

#include "cuda/image/layout.h"

namespace jitprobe::commands::repro {
namespace {

// Empty at the end.
std::string_view next_token(std::string_view& rest) {
  rest = image::skip_blanks_and_comments(rest);
  const size_t length =
      rest.starts_with('"') ? rest.find('"', 1) + 1 : rest.find_first_of(" \t\r\n(){};,/\"");
  const std::string_view token = first(rest, std::max<size_t>(length, 1));
  rest.remove_prefix(token.size());
  return token;
}

// `rest` follows ".func", where attributes and a list of results may stand before the name.
std::string_view function_name(std::string_view rest) {
  int depth = 0;
  for (std::string_view token; !(token = next_token(rest)).empty();) {
    if (token == "(") ++depth;
    if (depth == 0 && !token.starts_with('.')) return token;
    if (token == ")") --depth;
  }
  return {};
}

std::set<std::string_view> names_kept_with(std::string_view ptx, const std::vector<Body>& bodies,
                                           std::string_view name) {
  std::map<std::string_view, const Body*> functions;
  std::vector<const Body*> to_read;
  for (const Body& body : bodies) {
    if (!body.is_kernel) functions.emplace(body.name, &body);
    if (body.is_kernel && body.name == name) to_read.push_back(&body);
  }
  std::set<std::string_view> kept{name};
  while (!to_read.empty() && !functions.empty()) {
    std::string_view rest = after(first(ptx, to_read.back()->end), to_read.back()->begin);
    to_read.pop_back();
    for (std::string_view token; !(token = next_token(rest)).empty();) {
      if (const auto called = functions.extract(token)) {
        kept.insert(called.key());
        to_read.push_back(called.mapped());
      }
    }
  }
  return kept;
}

}  // namespace

std::vector<Body> find_bodies(std::string_view ptx, bool is_relocatable) {
  std::vector<Body> bodies;
  Body open;
  size_t depth = 0;
  std::string_view rest = ptx;
  for (std::string_view token, previous; !(token = next_token(rest)).empty(); previous = token) {
    const size_t at = ptx.size() - rest.size() - token.size();
    if (previous == ".entry") open = {std::string(token), true};
    if (token == ".func" && is_relocatable) open = {std::string(function_name(rest))};
    if (token == ";" && depth == 0 && !previous.starts_with('"')) open = {};
    if (token == "{" && depth++ == 0) open.begin = at + 1;
    if (token == "}" && depth != 0 && --depth == 0 && !open.name.empty()) {
      open.end = at;
      bodies.push_back(std::exchange(open, {}));
    }
  }
  return bodies;
}

std::string with_only(std::string_view ptx, const std::vector<Body>& bodies,
                      std::string_view name) {
  if (contains(after(ptx, bodies.empty() ? 0 : bodies.back().end), ".debug_info"))
    return std::string(ptx);
  const std::set<std::string_view> kept = names_kept_with(ptx, bodies, name);
  std::string out;
  size_t copied = 0;
  for (const Body& body : bodies) {
    if (kept.contains(body.name)) continue;
    out.append(ptx.substr(copied, body.begin - copied))
        .append(body.is_kernel ? " ret; " : " trap; ");
    copied = body.end;
  }
  return out.append(ptx.substr(copied));
}

}  // namespace jitprobe::commands::repro
