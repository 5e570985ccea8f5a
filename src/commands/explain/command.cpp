#include "commands/common/command.h"

#include <algorithm>

#include "commands/common/flags.h"
#include "commands/common/outputs.h"
#include "cuda/variables/descriptions.h"
#include "findings/catalogue.h"
#include "jitprobe/contract.h"
#include "render/text.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands::explain {
namespace {

struct Term {
  std::string_view name;
  std::string_view meaning;
  std::string_view advice;
};

std::vector<Term> all_terms() {
  std::vector<Term> terms;
  for (const analysis::FindingId id : analysis::all_finding_ids())
    terms.push_back({type_of(id).name, type_of(id).meaning, type_of(id).advice});
  for (const auto& [name, effect, advice] : variable::descriptions())
    terms.push_back({name, effect, advice});
  return terms;
}

std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const Term& term : all_terms()) names.emplace_back(term.name);
  return names;
}

render::Section explain(std::string_view word) {
  // As it may be pasted from a report or a shell: "[jit]" or "CUDA_CACHE_DISABLE=1".
  word = after(word, word.find_first_not_of("[$"));
  word = first(word, std::min<size_t>(word.find_first_of("],="), 64));
  const std::vector<Term> terms = all_terms();
  const auto term = std::ranges::find_if(
      terms, [word](const Term& each) { return equal_ignoring_case(each.name, word); });
  if (term == terms.end()) {
    const std::string nearest = std::ranges::min(
        all_names(), {}, [word](const std::string& name) { return edit_distance(word, name); });
    throw Error(
        format("'{}' is no finding or variable that jitprobe knows. The nearest is {}; jitprobe "
               "explain lists all",
               word, nearest));
  }
  return {"",
          {render::headline(std::string(term->name)),
           render::Paragraph{.text = std::string(term->meaning), .lead = "  "},
           render::Paragraph{.text = std::string(term->advice), .lead = "  "}}};
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(words);
    flags.suggest_operands(all_names());
  }

  int execute() {
    render::Document document(words.size());
    std::ranges::transform(words, document.begin(), explain);
    print(words.empty() ? join(all_names(), "\n") + '\n' : render::to_text(document, false));
    return exit_code::success;
  }

  Arguments words;
};

}  // namespace

extern const Command definition{
    .name = "explain",
    .summary = "Describe a finding or a CUDA variable",
    .usage = "jitprobe explain [ID|VARIABLE...]",
    .description = "Describes findings and CUDA variables. Without any, it lists their names.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::explain
