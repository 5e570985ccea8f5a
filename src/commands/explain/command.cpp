#include "commands/common/command.h"

#include <algorithm>

#include "commands/common/flags.h"
#include "commands/common/outputs.h"
#include "cuda/driver/errors.h"
#include "cuda/variables/descriptions.h"
#include "findings/catalogue.h"
#include "findings/terms.h"
#include "jitprobe/contract.h"
#include "render/text.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands::explain {
namespace {

struct Topic {
  std::string name;
  std::string meaning;
  std::string advice;
};

// People search for an error by its number.
constexpr auto findings_of_errors = [] {
  using Id = analysis::FindingId;
  return std::to_array<std::pair<int, Id>>({{driver_error::out_of_memory, Id::out_of_memory},
                                            {driver_error::not_initialised, Id::forked_after_init},
                                            {driver_error::stub_library, Id::stub_driver},
                                            {driver_error::driver_too_old, Id::driver_too_old},
                                            {driver_error::no_image, Id::no_image},
                                            {driver_error::invalid_ptx, Id::invalid_ptx},
                                            {driver_error::no_jit_compiler, Id::no_jit_compiler},
                                            {driver_error::ptx_too_new, Id::ptx_too_new},
                                            {driver_error::jit_disabled, Id::jit_disabled}});
}();

std::vector<Topic> findings_and_variables() {
  std::vector<Topic> topics;
  const auto add = [&](std::string_view name, std::string_view meaning, std::string_view advice) {
    topics.push_back({std::string(name), std::string(meaning), std::string(advice)});
  };
  for (const analysis::FindingId id : analysis::all_finding_ids())
    add(type_of(id).name, type_of(id).meaning, type_of(id).advice);
  for (const auto& [name, effect, advice] : variable::descriptions()) add(name, effect, advice);
  return topics;
}

std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const Topic& topic : findings_and_variables()) names.push_back(topic.name);
  for (const analysis::Term& term : analysis::all_terms()) names.push_back(term.name);
  return names;
}

// "JIT" is both a term and, in small letters, a finding.
std::vector<Topic> find_topics(std::string_view word) {
  // As it may be pasted from a report or a shell: "[jit]" or "CUDA_CACHE_DISABLE=1".
  word = after(word, word.find_first_not_of("[$("));
  word = first(word, std::min<size_t>(word.find_first_of("]),="), 64));
  std::vector<Topic> found = findings_and_variables();
  const auto code = parse_number<int>(word);
  for (const auto& [error, id] : findings_of_errors) {
    if (code == error) word = name_of(id);
  }
  std::erase_if(found, [word](const Topic& each) { return !equal_ignoring_case(each.name, word); });
  if (const auto term = analysis::find_term(word))
    found.insert(term->name == word ? found.begin() : found.end(), {term->name, term->meaning});
  return found;
}

[[noreturn]] void refuse_unknown(std::string_view word) {
  word = first(word, 64);
  const std::string nearest = std::ranges::min(
      all_names(), {}, [word](const std::string& name) { return edit_distance(word, name); });
  throw Error(
      format("'{}' is no term, finding or variable that jitprobe knows. The nearest is {}; "
             "jitprobe explain lists all",
             word, nearest));
}

render::Document explain(const Arguments& words) {
  constexpr size_t most_words_in_term = 4;
  render::Document document;
  for (auto word = words.begin(); word != words.end();) {
    // A term such as "machine code" may come without quotes.
    auto end = word + std::min<std::ptrdiff_t>(most_words_in_term, words.end() - word);
    while (end - word > 1 && !analysis::find_term(join({word, end}, " "))) --end;
    const std::vector<Topic> topics = find_topics(join({word, end}, " "));
    if (topics.empty()) refuse_unknown(*word);
    for (const Topic& topic : topics) {
      document.push_back(
          {"",
           {render::headline(topic.name), render::Paragraph{.text = topic.meaning, .lead = "  "},
            render::Paragraph{.text = topic.advice, .lead = "  "}}});
    }
    word = end;
  }
  return document;
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(words);
    flags.suggest_operands(all_names());
  }

  int execute() {
    print(words.empty() ? join(all_names(), "\n") + '\n' : render::to_text(explain(words), {}));
    return exit_code::success;
  }

  Arguments words;
};

}  // namespace

extern const Command definition{.name = "explain",
                                .summary = "Say what a term, a finding or a CUDA variable means",
                                .usage = "jitprobe explain [TERM|ID|VARIABLE...]",
                                .description =
                                    "Explains terms such as PTX and sm_90, findings, and CUDA "
                                    "variables. Without any, it lists their names.",
                                .define = define_with<Options>};

}  // namespace jitprobe::commands::explain
