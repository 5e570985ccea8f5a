#include "commands/report/failure.h"

#include "support/text.h"
#include "trace/signals.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;

std::string describe_child(const Failure& failure) {
  if (failure.process.empty()) return "";
  const bool has_ended = failure.status != 0 || failure.signal != 0;
  return format("Its child {} {}.", failure.process,
                has_ended ? trace::describe_end(failure.status, failure.signal) : "met an error");
}

std::string describe_place_of(const Failure& failure) {
  const Text subject = failure.process.empty() ? "It" : "That child";
  const std::string line = failure.where.empty() ? "" : " at " + short_place(failure.where);
  if (!failure.exception.empty())
    return format("{} raised {}{}.", subject, failure.exception, line);
  if (failure.function.empty() && line.empty()) return "";
  const Text verb = failure.is_last_sample ? "was last seen" : "crashed";
  if (failure.function.empty()) return format("{} {}{}.", subject, verb, line);
  // It is "NAME in FILE", or the file alone where the function has no name.
  const Text article = contains(failure.function, " in ") ? "the function " : "";
  return format("{} {} in {}{}{}{}.", subject, verb, article, failure.function,
                line.empty() ? "" : ",", line);
}

std::vector<std::string> shown_words(const Failure& failure) {
  constexpr size_t most_lines = 6;
  constexpr size_t longest_line = 400;
  std::vector<std::string> lines = failure.words;
  lines.resize(std::min(lines.size(), most_lines));
  for (std::string& line : lines) line = shortened(trimmed(line), longest_line);
  return lines;
}

}  // namespace

Section failure_section(const Diagnosis& diagnosis) {
  if (!diagnosis.failure) return {};
  const Failure& failure = *diagnosis.failure;
  std::vector<std::string> sentences{describe_child(failure), describe_place_of(failure)};
  std::erase(sentences, "");
  Section section{"How it failed",
                  {Paragraph{join(sentences, " ")},
                   Paragraph{.text = failure.command, .lead = "Its command: "}},
                  Section::Role::summary};
  std::string lead = "It said: ";
  for (std::string& line : shown_words(failure)) {
    section.blocks.emplace_back(Paragraph{std::move(line), Paragraph::Tone::quoted, lead});
    lead.assign(lead.size(), ' ');
  }
  return section;
}

Json failure_json(const Diagnosis& diagnosis) {
  if (!diagnosis.failure) return {};
  const Failure& failure = *diagnosis.failure;
  return {{"child_command", text_or_null(failure.command)},
          {"exit_status", failure.status == 0 ? Json() : Json(failure.status)},
          {"signal", failure.signal == 0 ? Json() : Json(failure.signal)},
          {"exception", text_or_null(failure.exception)},
          {"where", text_or_null(failure.where)},
          {"function", text_or_null(failure.function)},
          {"from_last_sample", failure.is_last_sample},
          {"error_text", text_or_null(join(shown_words(failure), "\n"))}};
}

}  // namespace jitprobe::commands::report
