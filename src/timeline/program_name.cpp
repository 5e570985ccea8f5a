#include "timeline/program_name.h"

#include <algorithm>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::analysis {
namespace {

using Words = std::vector<std::string>;

bool is_shell(Text name) { return is_listed(name, "sh bash dash zsh ksh fish csh tcsh busybox"); }

// The script of `sh -c` counts as words too.
Words words_of(trace::TextList command) {
  Words words;
  for (const Text word : command) {
    const bool is_script = words.size() >= 2 && words.back().starts_with('-') &&
                           words.back().ends_with('c') &&
                           is_shell(base_name(words[words.size() - 2]));
    for (const std::string& part : is_script ? split(word, ' ') : Words{std::string(word)})
      words.emplace_back(is_script ? first(part, part.find_first_of(";&|\n")) : part);
  }
  return words;
}

// A link's target may have a version added, as with python3 and python3.12.
bool leads_to(Text word, Text executable) {
  Text name = base_name(executable);
  return !contains(word, "=") && !word.empty() && consume(name, base_name(word)) &&
         name.find_first_not_of("0123456789.") == Text::npos && !base_name(word).empty();
}

// For Python, the script says more than the interpreter.
std::string name_at(const Words& words, Words::const_iterator word) {
  constexpr size_t longest_as_typed = 30;
  const auto shortened = [](Text path) {
    return std::string(path.starts_with('/') || path.size() > longest_as_typed ? base_name(path)
                                                                               : path);
  };
  std::string name = shortened(*word);
  if (!base_name(name).starts_with("python")) return name;
  for (++word; word != words.end() && *word != "-c"; ++word) {
    if (*word == "-m" && word + 1 != words.end()) return format("{} -m {}", name, *(word + 1));
    if (word->ends_with(".py")) return format("{} {}", name, shortened(*word));
  }
  return name;
}

bool starts_with_launcher(const Timeline& timeline, Text first_word) {
  // `#!/usr/bin/env python3` does not make a script a launcher, but `#!/bin/sh` does.
  const auto interpreter = std::ranges::find_if(timeline.processes, [](const Process& process) {
    return base_name(process.executable) != "env";
  });
  return is_launcher(base_name(first_word)) ||
         (interpreter != timeline.processes.end() && is_shell(base_name(interpreter->executable)));
}

}  // namespace

bool is_launcher(Text name) {
  constexpr Text wrappers =
      "env nice ionice nohup setsid stdbuf time timeout taskset numactl chrt prlimit flock sudo "
      "setpriv runscript tini dumb-init xvfb-run mpirun mpiexec orterun srun gdb cuda-gdb "
      "compute-sanitizer";
  return is_shell(name) || is_listed(name, wrappers);
}

std::string name_program(const Timeline& timeline) {
  const Words words = words_of(command_of_program(timeline));
  const auto& processes = timeline.processes;
  auto user = std::ranges::find_if(processes, &Process::has_context);
  if (user == processes.end()) user = std::ranges::find_if(processes, &Process::uses_cuda);
  if (words.empty())
    return user == processes.end() ? "The program" : std::string(base_name(user->executable));
  if (!starts_with_launcher(timeline, words.front())) return name_at(words, words.begin());

  const auto is_real = [&](const std::string& word) {
    if (user != processes.end()) return leads_to(word, user->executable);
    return !is_launcher(base_name(word)) &&
           std::ranges::any_of(
               processes, [&](const Process& each) { return leads_to(word, each.executable); });
  };
  if (const auto word = std::ranges::find_if(words, is_real); word != words.end())
    return name_at(words, word);
  if (user == processes.end()) return name_at(words, words.begin());
  // A script that is run by its own name, such as train.py, is a better name than Python's.
  const auto script = std::ranges::find_if(words, [](Text word) { return word.ends_with(".py"); });
  const Text executable = base_name(user->executable);
  return script != words.end() && executable.starts_with("python") ? name_at(words, script)
                                                                   : std::string(executable);
}

}  // namespace jitprobe::analysis
