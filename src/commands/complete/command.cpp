#include "commands/common/command.h"

#include "commands/common/outputs.h"
#include "jitprobe/contract.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands::complete {
namespace {

struct Candidate {
  std::string word;
  std::string help;
};

std::vector<Candidate> with_prefix(std::string_view prefix, const std::vector<std::string>& words) {
  return transformed(words, [&](auto& word) { return Candidate{format("{}{}", prefix, word)}; });
}

// `words` follow "jitprobe" on the command line. The last is the one that is being typed.
std::vector<Candidate> find_candidates(const Arguments& words) {
  const std::string& typed = words.back();
  std::vector<Candidate> candidates;
  if (words.size() == 1 && !typed.starts_with('-')) {
    for (const Command* command : all_commands()) {
      if (!command->summary.empty())
        candidates.push_back({std::string(command->name), std::string(command->summary)});
    }
    return candidates;
  }
  const Command* command = find_command(words.front().starts_with('-') ? "run" : words.front());
  if (command == nullptr) return {};
  Flags flags(command->usage, command->description);
  const Action owner_of_values = command->define(flags);
  const std::string previous = words.size() == 1 ? "" : words[words.size() - 2];
  for (const Option& option : flags.options()) {
    const std::vector<std::string> names = split(option.names, ',');
    // A value may be a list, whose items are completed one by one.
    if (!option.value_name.empty() && std::ranges::count(names, previous) != 0)
      return with_prefix(first(typed, typed.rfind(',') + 1), option.suggestions);
    candidates.push_back({names.back(), option.help});
  }
  candidates.push_back({"--help", "List the options"});
  return typed.starts_with('-') ? candidates : with_prefix("", flags.operand_suggestions());
}

struct Options {
  explicit Options(Flags& flags) { flags.command_line(words); }

  int execute() const {
    std::string lines;
    for (const auto& [word, help] : find_candidates(words)) {
      if (word.starts_with(words.back())) lines += format("{}\t{}\n", word, help);
    }
    print(lines);
    return exit_code::success;
  }

  Arguments words;
};

}  // namespace

extern const Command definition{
    .name = "complete",
    .usage = "jitprobe complete -- WORD...",
    .description =
        "Prints the ways to complete the last word, each with a tab and "
        "its help. The shells' completions call it.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::complete
