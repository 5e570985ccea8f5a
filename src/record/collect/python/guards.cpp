#include "record/collect/python/guards.h"

#include <span>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::collect::python {
namespace {

using Expression = std::span<const std::string>;

std::string_view last_part(std::string_view name) { return after(name, name.rfind('.') + 1); }

// An import of some other package as a fallback may fail in its turn.
bool may_give_up(const Statement* statement) {
  const auto is_sure = [](std::string_view module) {
    return module.starts_with('.') ||
           is_listed(first(module, module.find('.')), "json pickle re typing warnings logging sys");
  };
  return statement->is("raise") || statement->is("assert") ||
         is_listed(last_part(statement->tokens.front()), "exit _exit quit abort") ||
         !std::ranges::all_of(imported_modules(*statement), is_sure);
}

bool goes_on(const Statement& block) { return std::ranges::none_of(block.body, may_give_up); }

bool names_import_error(const Statement& head) {
  return std::ranges::any_of(head.tokens, [](std::string_view token) {
    return is_listed(token, "ImportError ModuleNotFoundError Exception BaseException");
  });
}

const Statement* find_handler(const Statement& attempt) {
  for (const Statement* each = attempt.next; each != nullptr && each->is("except");
       each = each->next) {
    if (each->tokens.size() == 1 || names_import_error(*each)) return each;
  }
  return nullptr;
}

// Splits at a keyword outside brackets.
std::vector<Expression> operands_of(Expression expression, std::string_view keyword) {
  std::vector<Expression> operands;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < expression.size(); ++at) {
    depth += is_listed(expression[at], "( [ {") ? 1 : 0;
    depth -= is_listed(expression[at], ") ] }") ? 1 : 0;
    if (depth != 0 || expression[at] != keyword) continue;
    operands.push_back(expression.subspan(start, at - start));
    start = at + 1;
  }
  operands.push_back(expression.subspan(start));
  return operands;
}

std::string without_separators(std::string_view name) {
  std::string letters = upper_case(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
  return letters;
}

// What a name asks about: "SKLEARN" for is_sklearn_available, and "" for is_available. Nothing if
// it does not ask whether something is installed.
std::optional<std::string> subject_of(std::string_view name) {
  std::string subject;
  bool asks = false;
  bool compares = false;
  for (const std::string& word : split(upper_case(last_part(name)), '_')) {
    compares |= word == "GREATER";
    if (compares || is_listed(word, "AVAILABLE INSTALLED HAS HAVE")) {
      asks = true;
    } else if (!is_listed(word, "IS PACKAGE MODULE")) {
      subject += word;
    }
  }
  return asks ? std::optional(subject) : std::nullopt;
}

// Whether it is a name or a call that is true only if the package is installed.
bool is_test_for(Expression term, const std::vector<std::string>& names) {
  if (term.size() > 3 && std::ranges::equal(term.last(3), Tokens{"is", "not", "None"}))
    term = term.first(term.size() - 3);
  const bool is_call = term.size() >= 3 && term[1] == "(" && term.back() == ")" &&
                       std::ranges::count(term, "(") == 1;
  if (term.size() != 1 && !is_call) return false;
  std::optional<std::string> subject = subject_of(term[0]);
  if (is_call && term[2].starts_with('"') && (subject == "" || last_part(term[0]) == "find_spec"))
    subject = without_separators(term[2].substr(1, term[2].size() - 2));
  return std::ranges::any_of(names, [&subject](const std::string& name) {
    return !name.empty() && subject == without_separators(name);
  });
}

bool is_true_only_with(Expression condition, const std::vector<std::string>& names) {
  if (condition.size() > 2 && condition.front() == "(" && condition.back() == ")" &&
      operands_of(condition, ")").size() == 2)
    condition = condition.subspan(1, condition.size() - 2);
  return std::ranges::all_of(operands_of(condition, "or"), [&names](Expression alternative) {
    return std::ranges::any_of(operands_of(alternative, "and"),
                               [&names](Expression term) { return is_test_for(term, names); });
  });
}

bool is_branch_for(const Statement& branch, const std::vector<std::string>& names) {
  if (const Statement* before = branch.previous; branch.is("else") && before != nullptr) {
    const Expression head(before->tokens);
    return before->is("if") && head.size() > 2 && head[1] == "not" &&
           is_test_for(head.subspan(2), names) && goes_on(*before);
  }
  if (!(branch.is("if") || branch.is("elif")) ||
      !is_true_only_with(Expression(branch.tokens).subspan(1), names))
    return false;
  for (const Statement* other = branch.next;
       other != nullptr && (other->is("elif") || other->is("else")); other = other->next) {
    if (!goes_on(*other)) return false;
  }
  return true;
}

// A function runs when it is called, whatever lies around its definition.
const Statement* block_around(const Statement& statement) {
  const Statement* block = statement.parent;
  return block == nullptr || block->is("def") || block->is("async") ? nullptr : block;
}

}  // namespace

bool survives_failed_import(const Statement& statement) {
  if (imported_modules(statement).empty()) return false;
  for (const Statement* block = block_around(statement); block != nullptr;
       block = block_around(*block)) {
    if (block->is("with") && block->tokens.size() > 1 &&
        last_part(block->tokens[1]) == "suppress" && names_import_error(*block))
      return true;
    if (const Statement* handler = block->is("try") ? find_handler(*block) : nullptr)
      return goes_on(*handler);
  }
  return false;
}

bool always_imports(const Source& source, std::string_view package) {
  const auto is_in_package = [package](std::string_view module) {
    return next_field(module, '.') == package;
  };
  return std::ranges::any_of(source.statements(), [&](const Statement& each) {
    return each.parent == nullptr && std::ranges::any_of(imported_modules(each), is_in_package);
  });
}

bool runs_only_with(const Statement& statement, const std::vector<std::string>& names) {
  // A function that is defined only with the package cannot run without it either.
  for (const Statement* block = statement.parent; block != nullptr; block = block->parent) {
    if (is_branch_for(*block, names)) return true;
  }
  return false;
}

}  // namespace jitprobe::collect::python
