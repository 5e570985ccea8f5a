#include "findings/advice/known_place.h"

#include "findings/catalogue.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::analysis {
namespace {

bool is_in_effect(const Timeline& timeline, Text line, int pid) {
  if (line.starts_with("--")) {
    const Text flag = first(line, line.find_first_of(" ="));
    return std::ranges::any_of(command_of_program(timeline),
                               [flag](Text word) { return first(word, word.find('=')) == flag; });
  }
  const auto setting = parse_export(line);
  if (!setting) return false;
  const auto value = find_value(timeline.sampling.variables_of(pid), setting->name);
  return setting->is_added ? contains(value.value_or(""), setting->word) : value == setting->word;
}

// Adds a line to paste, and the same change for `compare --fixes` if it is a setting or a flag.
void add_line(Fix& fix, Text line) {
  fix.commands.emplace_back(line);
  if (line.starts_with("--")) {
    fix.overlay.arguments.emplace_back(next_field(line, ' '));
    if (consume(line, "'")) line.remove_suffix(1);
    if (!line.empty()) fix.overlay.arguments.emplace_back(line);
  } else if (const auto setting = parse_export(line)) {
    fix.variables.push_back({.name = std::string(setting->name),
                             .value = std::string(setting->word),
                             .is_added = setting->is_added});
  }
}

}  // namespace

bool suits(const Timeline& timeline, const Place& place, FindingId id, int pid) {
  const Place::Advice& advice = place.advice;
  if (advice.finding != name_of(id) ||
      (!advice.if_source_has.empty() &&
       !timeline.sampling.source_words.contains(advice.if_source_has)))
    return false;
  // The rule for a tuner that can keep its results says why it has not.
  const bool can_keep_tuning =
      place.role == Place::Role::autotune && !place.framework->cache.tuning_files.empty();
  return advice.lines.empty() || can_keep_tuning ||
         !std::ranges::all_of(advice.lines,
                              [&](Text line) { return is_in_effect(timeline, line, pid); });
}

const Place* advising_place(const Timeline& timeline, const Segment& segment, FindingId id) {
  const Place* place = timeline.sampling.stacks.advising_place(
      segment.frame, [&](const Place& each) { return suits(timeline, each, id, segment.pid); });
  const Place* of_range = segment.range.empty()
                              ? nullptr
                              : advising_place(timeline, nvtx_file, segment.range, id, segment.pid);
  return of_range != nullptr ? of_range : place;
}

const Place* advising_place(const Timeline& timeline, Text file, Text function, FindingId id,
                            int pid) {
  for (const Place* place : places_at(file, function)) {
    if (suits(timeline, *place, id, pid)) return place;
  }
  return nullptr;
}

std::string describe_untried(const Framework& framework) {
  return format("What jitprobe knows of {} comes from its source, and has not been run.",
                framework.name);
}

void take_advice(Finding& finding, const Place& place, bool with_lines) {
  const Place::Advice& advice = place.advice;
  if (!advice.cause.empty()) finding.title = advice.cause;
  if (finding.kind == Finding::Kind::needed) finding.kind = Finding::Kind::cost;
  if (advice.is_needed) finding.kind = Finding::Kind::needed;
  if (advice.saves) finding.kind = Finding::Kind::avoidable;
  if (place.is_untried)
    finding.evidence +=
        format(" This fix comes from the source of {}, and has not been run.", place.versions);
  Fix& fix = finding.fix;
  fix = {.advice = std::string(advice.fix),
         .risk = advice.risk.empty() ? fix.risk : std::string(advice.risk)};
  if (!with_lines) return;
  if (!advice.before_lines.empty()) fix.advice += format(" {}", advice.before_lines);
  Text launcher = after(place.frames.front(), 1);
  fix.overlay = {.launcher = std::string(next_field(launcher, '/')),
                 .python = std::string(advice.trial_python),
                 .after_import = std::string(advice.trial_after_import),
                 .may_change_results = advice.changes_results};
  for (const Text line : advice.lines) add_line(fix, line);
}

}  // namespace jitprobe::analysis
