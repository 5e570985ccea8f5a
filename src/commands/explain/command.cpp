#include "commands/common/command.h"

#include <algorithm>

#include "commands/common/flags.h"
#include "commands/common/outputs.h"
#include "findings/glossary.h"
#include "jitprobe/contract.h"
#include "render/text.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands::explain {
namespace {

using analysis::Term;

std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const auto terms : {analysis::finding_terms(), analysis::variable_terms()}) {
    for (const Term& term : terms) names.emplace_back(term.name);
  }
  return names;
}

render::Section explain(std::string_view word) {
  // As it may be pasted from a report or a shell: "[jit]" or "CUDA_CACHE_DISABLE=1".
  word = after(word, word.find_first_not_of("[$"));
  word = first(word, std::min<size_t>(word.find_first_of("],="), 64));
  const Term* term = analysis::find_term(word);
  if (term == nullptr) {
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
