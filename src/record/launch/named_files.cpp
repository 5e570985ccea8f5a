#include "record/launch/named_files.h"

#include <algorithm>
#include <utility>

#include "os/environment.h"
#include "os/files.h"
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

}  // namespace

std::vector<std::string> files_named_by(const std::vector<std::string>& command) {
  std::vector<std::string> files;
  const auto add_if_there = [&files](std::string path) {
    if (os::is_regular_file(path)) files.push_back(std::move(path));
  };
  add_if_there("/dev/stdin");
  std::ranges::move(os::find_on_path(command.front()), std::back_inserter(files));

  std::string previous;
  for (const std::string& argument : command) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (value.find_first_of("./") != std::string::npos) files.push_back(value);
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
  return files;
}

}  // namespace jitprobe::launch
