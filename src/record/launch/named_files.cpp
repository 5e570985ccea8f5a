#include "record/launch/named_files.h"

#include <algorithm>
#include <map>
#include <utility>

#include "os/environment.h"
#include "os/files.h"
#include "os/process/helper_process.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::launch {
namespace {

std::vector<std::string> words_between(std::string text, std::string_view separators) {
  std::ranges::replace_if(
      text,
      [separators](char c) {
        return contains(separators, {&c, 1});
      },
      '\0');
  return split(text, '\0');
}

// For each word, whether it counts only if it names a file.
using Candidates = std::map<std::string, bool>;

// With `is_guarded`, a file on a mount that hangs is left out, and keeps nothing from being
// started.
std::vector<std::string> files_among(const std::string& program, const Candidates& words,
                                     bool is_guarded) {
  const auto look = [program, words] {
    std::vector<std::string> files =
        program.empty() ? std::vector<std::string>() : os::find_on_path(program);
    for (const auto& [word, needs_file] : words) {
      if (os::is_regular_file(word) || !needs_file) files.push_back(word);
    }
    return join(files, {"\0", 1});
  };
  try {
    if (const auto answer = is_guarded ? os::run_in_helper(look, std::chrono::seconds(1)) : look())
      return split(*answer, '\0');
  } catch (const Error&) {
    return split(look(), '\0');  // A limit on processes allows no helper.
  }
  if (words.size() + (program.empty() ? 0 : 1) <= 1) return {};
  std::vector<std::string> files = files_among(program, {}, true);
  for (const auto& word : words)
    std::ranges::move(files_among("", {word}, true), std::back_inserter(files));
  return files;
}

}  // namespace

std::vector<std::string> files_named_by(const LaunchPlan& plan) {
  const std::vector<std::string>& command = plan.command;
  Candidates needs_file{{"/dev/stdin", true}};
  const auto add_if_there = [&needs_file](const std::string& path) {
    needs_file.emplace(path, true);
  };
  std::string previous;
  for (const std::string& argument : command) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (value.find_first_of("./") != std::string::npos) needs_file[value] = false;
    add_if_there(argument);
    add_if_there(value);
    if (argument.starts_with('-')) add_if_there(std::string(after(argument, 2)));
    for (const std::string& quoted : words_between(argument, "'\"")) add_if_there(quoted);
    for (std::string word : words_between(argument, " \t\n'\"`;&|<>()=,:@")) {
      add_if_there(word);
      if (std::exchange(previous, word) != "-m") continue;
      std::ranges::replace(word, '.', '/');
      add_if_there(word + ".py");
      add_if_there(word + "/__main__.py");
    }
  }
  return files_among(command.front(), needs_file, plan.timeout.has_value());
}

}  // namespace jitprobe::launch
