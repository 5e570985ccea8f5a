#include "commands/repro/kernel_bodies.h"

#include <map>
#include <set>
#include <utility>

#include "cuda/image/layout.h"
#include "cuda/image/ptx_text.h"
#include "support/secrets.h"

namespace jitprobe::commands::repro {
namespace {

using image::function_name;
using image::next_token;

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

// A directive, declaration or definition at the top level.
struct Statement {
  std::string_view text;
  std::string_view name;  // Empty for one that declares nothing, and is always needed.
};

bool is_in_identifier(char c) { return secrets::is_alphanumeric(c) || secrets::is_among(c, "_$%"); }

Statement next_statement(std::string_view& rest) {
  const std::string_view start = rest = image::skip_blanks_and_comments(rest);
  std::string_view token = next_token(rest);
  if (token == ".version" || token == ".target" || token == ".address_size" || token == ".file") {
    rest = start;
    return {next_field(rest, '\n')};
  }
  const bool declares = token != ".section" && token != ".pragma";
  bool has_body = token == ".section";
  std::string_view name;
  for (int depth = 0; !token.empty(); token = next_token(rest)) {
    has_body |= token == ".entry" || token == ".func";
    if (token == ".func") name = function_name(rest);
    // Numbers are alignments, and "(" opens an attribute.
    if (name.empty() && declares && !parse_number<int>(first(token, 1)))
      name = secrets::leading(token, is_in_identifier);
    depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
    if (depth == 0 && (token == ";" || (token == "}" && has_body))) break;
  }
  return {first(start, start.size() - rest.size()), name};
}

}  // namespace

bool has_debug_data(std::string_view ptx) { return contains(ptx, ".debug_info"); }

std::string needed_by(std::string_view ptx, std::string_view name) {
  if (has_debug_data(ptx)) return std::string(ptx);
  std::vector<Statement> statements;
  std::multimap<std::string_view, std::string_view> unread;
  for (std::string_view rest = ptx; !image::skip_blanks_and_comments(rest).empty();) {
    statements.push_back(next_statement(rest));
    unread.emplace(statements.back().name, statements.back().text);
  }
  for (std::vector<std::string_view> wanted{name}; !wanted.empty();) {
    const auto statement = unread.extract(wanted.back());
    if (!statement) wanted.pop_back();
    for (std::string_view text = statement ? statement.mapped() : ""; !text.empty();) {
      const std::string_view word = secrets::leading(text, is_in_identifier);
      if (!word.empty() && word != statement.key() && unread.contains(word)) wanted.push_back(word);
      text = after(text, word.size() + 1);
    }
  }
  // The opening comment names the compiler.
  std::string out(first(ptx, ptx.size() - image::skip_blanks_and_comments(ptx).size()));
  for (const Statement& statement : statements) {
    if (statement.name.empty() || !unread.contains(statement.name))
      out.append(statement.text).append("\n");
  }
  return out;
}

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
  if (has_debug_data(after(ptx, bodies.empty() ? 0 : bodies.back().end))) return std::string(ptx);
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
