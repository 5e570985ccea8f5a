#include "commands/diff/report.h"
#include "support/text.h"

namespace jitprobe::commands::diff {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;

Bars bars_of(const Diagnosis& diagnosis) {
  return bars_by_category(times_of(diagnosis.ledger), diagnosis.total);
}

std::string difference_headline(const Difference& difference) {
  const Nanos a = difference.before.total;
  const Nanos b = difference.after.total;
  if (has_failed(difference.before) || has_failed(difference.after)) {
    return format("{} failed or is incomplete, so the times cannot be compared.",
                  has_failed(difference.after) ? "B" : "A");
  }
  return format("A took {} to start and B {}: {} {}.", human_time(a), human_time(b),
                human_time(std::chrono::abs(b - a)), b >= a ? "more" : "less");
}

Table activity_changes(const Diagnosis& a, const Diagnosis& b) {
  Table table{"on the critical path", number_column("A"), number_column("B"),
              number_column("change")};
  for (const ActivityNames& each : activity_kinds) {
    const Nanos before = time_of(a.activities, each.kind);
    const Nanos after = time_of(b.activities, each.kind);
    if (a.is_sampled && b.is_sampled && std::max(before, after) >= std::max(a.total, b.total) / 50)
      table.rows.push_back({std::string(each.label), in_seconds(before), in_seconds(after),
                            change_in_seconds(after - before)});
  }
  return table;
}

Paragraph list_libraries(std::string lead, std::vector<std::string> paths) {
  constexpr size_t most_shown = 8;
  const size_t hidden = paths.size() - std::min(paths.size(), most_shown);
  paths.resize(paths.size() - hidden);
  if (hidden != 0) paths.push_back(format("{} more", hidden));
  return {.text = listed(paths), .lead = std::move(lead)};
}

}  // namespace

Document to_document(const Difference& difference) {
  Table times{"seconds", number_column("A"), number_column("B"), number_column("change")};
  const auto add_time = [&times](std::string_view label, Nanos a, Nanos b) {
    if (std::max(a, b) >= 500us)
      times.rows.push_back(
          {std::string(label), in_seconds(a), in_seconds(b), change_in_seconds(b - a)});
  };
  for (const Category category : all_categories) {
    add_time(names_of(category).label, difference.before.ledger[category].time,
             difference.after.ledger[category].time);
  }
  add_time("start-up", difference.before.total, difference.after.total);
  Table changes{"what differs", "A", "B"};
  for (const Change& each : difference.changes)
    changes.rows.push_back(
        {each.what, each.before.value_or("(none)"), each.after.value_or("(none)")});
  Section summary{"", paragraphs(difference.explanation), Section::Role::summary};
  summary.blocks.insert(summary.blocks.begin(), headline(difference_headline(difference)));
  return {summary,
          {"Where the time went",
           {Stacks{{{"A", bars_of(difference.before)}, {"B", bars_of(difference.after)}}}, times}},
          {"Activities", {activity_changes(difference.before, difference.after)}},
          {"What differs",
           {Paragraph{changes.rows.empty() ? "The variables, cache folder and driver are the same."
                                           : ""},
            changes}},
          {"Libraries",
           {list_libraries("Loaded only in A: ", difference.libraries_removed),
            list_libraries("Loaded only in B: ", difference.libraries_added)}},
          findings_section(difference.findings)};
}

}  // namespace jitprobe::commands::diff
