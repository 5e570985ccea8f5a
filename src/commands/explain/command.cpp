#include <algorithm>

#include "commands/commands.h"
#include "commands/common/outputs.h"
#include "findings/glossary.h"
#include "jitprobe/contract.h"
#include "render/text.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::cli {
namespace {

using analysis::Term;

std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const auto terms : {analysis::finding_terms(), analysis::variable_terms()}) {
    for (const Term& term : terms) names.emplace_back(term.name);
  }
  return names;
}

report::Section explain(std::string_view word) {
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
          {report::headline(std::string(term->name)),
           report::Paragraph{.text = std::string(term->meaning), .lead = "  "},
           report::Paragraph{.text = std::string(term->advice), .lead = "  "}}};
}

}  // namespace

int explain_command(const Arguments& arguments) {
  Arguments words;
  Flags flags("jitprobe explain [ID|VARIABLE...]",
              "Describes findings and CUDA variables. Without any, it lists their names.");
  flags.operands(words);
  if (!flags.parse(arguments)) return exit_code::success;
  report::Document document(words.size());
  std::ranges::transform(words, document.begin(), explain);
  print(words.empty() ? join(all_names(), "\n") + '\n' : report::to_text(document, false));
  return exit_code::success;
}

}  // namespace jitprobe::cli
