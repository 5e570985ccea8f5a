#include "commands/diff/report.h"
#include "cuda/variables/names.h"
#include "render/long_names.h"
#include "support/text.h"

namespace jitprobe::commands::diff {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;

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

Section times_section(const Difference& difference) {
  const Bars before = bars_by_kind({&difference.before, 1});
  const Bars after = bars_by_kind({&difference.after, 1});
  Table table{"seconds", number_column("A"), number_column("B"), number_column("change")};
  const Nanos least = std::max<Nanos>(500us, std::max(before.total, after.total) / 100);
  const auto add = [&](const std::string& label, Nanos a, Nanos b) {
    if (std::max(a, b) >= least)
      table.rows.push_back({label, seconds_cell(in_seconds(a)), seconds_cell(in_seconds(b)),
                            seconds_cell(change_in_seconds(b - a))});
  };
  for (size_t at = 0; at < before.bars.size(); ++at)
    add(before.bars[at].label, before.bars[at].time, after.bars[at].time);
  add("start-up", before.total, after.total);
  return {"Where the time went", {Stacks{{{"A", before}, {"B", after}}}, table}};
}

std::string describe_date(Nanos since_1970) {
  using namespace std::chrono;
  if (since_1970 <= Nanos{}) return "unknown";
  const year_month_day day(sys_days(floor<days>(since_1970)));
  const hh_mm_ss time(floor<seconds>(since_1970 % days(1)));
  return format("{}-{:02}-{:02} {:02}:{:02} UTC", static_cast<int>(day.year()),
                static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                time.hours().count(), time.minutes().count());
}

Paragraph introduce(const char* lead, const std::string& path, const Diagnosis& start) {
  constexpr size_t longest_command = 100;
  return {.text = format("{}, a run of {} on {}", path,
                         elided(shell_command(start.command), longest_command),
                         describe_date(start.wall_time)),
          .lead = lead};
}

Cell value_cell(const std::optional<std::string>& value) {
  return value ? code_cell(*value) : Cell("(none)");
}

Section findings_of_one_side(const Difference& difference) {
  Findings findings = difference.findings;
  for (Finding& finding : findings)
    finding.title.insert(0,
                         finding.id == FindingId::changing_input ? "in A and B, " : "only in B, ");
  std::vector<std::string> gone;
  for (const Finding& finding : difference.gone_findings) {
    if (!finding.is_implied && !is_minor(finding))
      gone.push_back(format("{} [{}]", finding.title, tag_of(finding)));
  }
  Section section = findings_section(std::move(findings));
  section.blocks.emplace_back(Paragraph{.text = join(gone, "; "), .lead = "Only in A: "});
  return section;
}

}  // namespace

Document to_document(const Difference& difference, const std::string& path_of_a,
                     const std::string& path_of_b) {
  const bool is_b_worse =
      has_failed(difference.after) ||
      (!has_failed(difference.before) && difference.after.total >= difference.before.total);
  Table changes{"what differs", "A", "B"};
  const bool names_cache =
      std::ranges::count(difference.changes, variable::cache_path, &Change::what) != 0;
  for (const Change& each : difference.changes) {
    if (each.what != fact::cache_folder || !names_cache)
      changes.rows.push_back({each.what, value_cell(each.before), value_cell(each.after)});
  }
  Section summary{"", paragraphs(difference.explanation), Section::Role::summary};
  summary.blocks.insert(summary.blocks.begin(), headline(difference_headline(difference)));
  return {summary,
          {"",
           {introduce("A: ", path_of_a, difference.before),
            introduce("B: ", path_of_b, difference.after)},
           Section::Role::summary},
          times_section(difference),
          {"What differs",
           {Paragraph{changes.rows.empty() ? "The variables, cache folder and driver are the same."
                                           : ""},
            changes}},
          {"Libraries",
           {Paragraph{.text = listed_briefly(difference.libraries_removed, 5),
                      .lead = "Loaded only in A: "},
            Paragraph{.text = listed_briefly(difference.libraries_added, 5),
                      .lead = "Loaded only in B: "}}},
          findings_of_one_side(difference),
          next_section(format("read the whole report on {}", is_b_worse ? "B" : "A"),
                       shell_command({"jitprobe", "report", is_b_worse ? path_of_b : path_of_a}))};
}

}  // namespace jitprobe::commands::diff
