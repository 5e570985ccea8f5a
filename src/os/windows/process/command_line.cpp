#include "os/windows/process/command_line.h"

#include "jitprobe/contract.h"
#include "os/files.h"
#include "os/process/spawn.h"
#include "os/windows/folders.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::os {
namespace {

// The C runtime takes backslashes literally, except before a quote, where two stand for one.
std::string in_quotes(std::string_view word) {
  std::string out = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') out.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out.append(backslashes, '\\') + '"';
}

std::string quoted_if_any_of(std::string_view special, const std::string& word) {
  return word.empty() || word.find_first_of(special) != std::string::npos ? in_quotes(word) : word;
}

std::string word_for_batch_file(const std::string& word) {
  if (word.find_first_of("\"%\r\n") != std::string::npos) {
    throw Error(format(
        "cannot pass '{}' to a batch file: cmd would act on a quote, a % or a line break in it",
        word));
  }
  return quoted_if_any_of(" \t&|<>()^,;=", word);
}

}  // namespace

CommandLine command_line_for(const std::vector<std::string>& words,
                             const Environment& environment) {
  const std::vector<std::string> found = find_on_path(words.front(), environment);
  if (found.empty()) {
    const bool is_there = is_regular_file(words.front());
    throw SpawnError(
        format("cannot run {}: {}", words.front(),
               is_there ? "it is no .exe, .com, .bat or .cmd file; name its interpreter before it"
                        : "command not found"),
        is_there ? exit_code::not_executable : exit_code::not_found);
  }
  const std::string program = native_path(found.front());
  const bool is_batch = matches_pattern("*.bat", program) || matches_pattern("*.cmd", program);
  std::vector<std::string> parts = words;
  parts.front() = program;
  for (std::string& part : parts)
    part = is_batch ? word_for_batch_file(part) : quoted_if_any_of(" \t\n\v\"", part);
  return is_batch ? shell_command_line(join(parts, " ")) : CommandLine{program, join(parts, " ")};
}

CommandLine shell_command_line(const std::string& text) {
  // No start-up commands from the registry, no expansion of "!", and only the outer quotes removed.
  return {native_path(system_folder() + "/cmd.exe"),
          format("cmd.exe /d /v:off /s /c \"{}\"", text)};
}

}  // namespace jitprobe::os
