#include "record/collect/python/compiled_names.h"

#include <set>

#include "support/views.h"

namespace jitprobe::collect::python {
namespace {

// Whether the expression that starts at this token is a compiler, or a partial call of one.
bool starts_with_compiler(const Tokens& tokens, size_t at) {
  if (at + 2 < tokens.size() && is_listed(tokens[at], "partial functools.partial ft.partial"))
    at += 2;
  if (at >= tokens.size()) return false;
  const std::string_view name = tokens[at];
  return is_listed(after(name, name.rfind('.') + 1), "jit njit pjit pmap filter_jit") ||
         is_listed(name, "torch.compile numba.vectorize numba.guvectorize");
}

bool has_compiling_decorator(const Statement& definition) {
  for (const Statement* above = definition.previous; above != nullptr && above->is("@");
       above = above->previous) {
    if (starts_with_compiler(above->tokens, 1)) return true;
  }
  return false;
}

std::set<std::string> names_of_compiled(const Source& source) {
  std::set<std::string> names;
  for (const Statement& each : source.statements()) {
    if (each.tokens.size() < 3) continue;
    if (each.tokens[1] == "=" && starts_with_compiler(each.tokens, 2)) names.insert(each.tokens[0]);
    if (!each.is("def") || !has_compiling_decorator(each)) continue;
    const bool is_method = each.parent != nullptr && each.parent->is("class");
    names.insert(is_method ? "self." + each.tokens[1] : each.tokens[1]);
  }
  return names;
}

}  // namespace

std::string find_compiled_name(const Source& source, int line) {
  const Statement* statement = source.statement_at(line);
  if (statement == nullptr) return "";
  const std::set<std::string> compiled = names_of_compiled(source);
  const Tokens& tokens = statement->tokens;
  std::set<std::string> called;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    // A kernel is launched as name[grid](arguments).
    if (compiled.contains(tokens[at]) && is_listed(tokens[at + 1], "( ["))
      called.insert(tokens[at]);
  }
  if (called.size() != 1) return "";
  std::string_view name = *called.begin();
  consume(name, "self.");
  return std::string(name);
}

}  // namespace jitprobe::collect::python
