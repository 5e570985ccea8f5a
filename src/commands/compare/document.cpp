#include "commands/compare/report.h"
#include "support/text.h"

namespace jitprobe::report {
namespace {

using namespace analysis;
using namespace std::chrono_literals;
using Status = VariantResult::Status;

std::string seconds(Nanos time) { return format("{:.3f}", to_seconds(time)); }

std::string change(Nanos time) { return format("{:+.3f}", to_seconds(time)); }

template <class Cell>
Row row_of(std::string_view label, const Comparison& comparison, Cell cell) {
  Row row{std::string(label)};
  for (const VariantResult& result : comparison.variants) row.push_back(cell(result));
  return row;
}

std::string total_cell(const VariantResult& result) {
  if (result.status == Status::ok) return seconds(median(result.totals()));
  if (result.status == Status::timed_out) return "at least " + seconds(median(result.totals()));
  return status_names.at(static_cast<size_t>(result.status));
}

Table variants_table(const Comparison& comparison) {
  const auto if_timed = [](const VariantResult& result, const std::string& text) {
    return result.status == Status::ok || result.status == Status::timed_out ? text : "";
  };
  std::vector<Row> rows{
      row_of("seconds", comparison, [](const auto& result) { return result.variant.name; })};
  for (size_t index = 0; index < category_names.size(); ++index) {
    const auto time = [index](const VariantResult& result) {
      return result.median_of(static_cast<Category>(index));
    };
    if (std::ranges::none_of(comparison.variants,
                             [&](const auto& result) { return time(result) >= 500us; }))
      continue;
    rows.push_back(row_of(category_names[index].label, comparison, [&](const auto& result) {
      return if_timed(result, seconds(time(result)));
    }));
  }
  rows.push_back(row_of("start-up, median", comparison, total_cell));
  rows.push_back(row_of("spread", comparison, [](const auto& result) {
    return result.runs.size() < 2 ? "" : "±" + seconds(spread(result.totals()));
  }));
  rows.push_back(row_of("runs", comparison, [&](const auto& result) {
    return if_timed(result, std::to_string(result.runs.size()));
  }));
  if (const VariantResult* baseline = comparison.baseline()) {
    rows.push_back(row_of("against " + baseline->variant.name, comparison,
                          [baseline](const auto& result) -> std::string {
                            const auto extra = extra_time(result, baseline);
                            if (!extra || &result == baseline) return "";
                            return *extra == Nanos{} ? "none" : change(*extra);
                          }));
  }
  return {rows, 1};
}

Bars bars_of(const Diagnosis& diagnosis) {
  std::vector<Nanos> times(diagnosis.ledger.size());
  std::ranges::transform(diagnosis.ledger, times.begin(), &LedgerRow::time);
  return bars_by_category(times, diagnosis.total);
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

Paragraph list_libraries(std::string lead, std::vector<std::string> paths) {
  constexpr size_t most_shown = 8;
  const size_t hidden = paths.size() - std::min(paths.size(), most_shown);
  paths.resize(paths.size() - hidden);
  if (hidden != 0) paths.push_back(format("{} more", hidden));
  return {.text = listed(paths), .lead = std::move(lead)};
}

}  // namespace

Document to_document(const Comparison& comparison) {
  Section problems{"Variants that did not work"};
  Stacks stacks;
  for (const VariantResult& result : comparison.variants) {
    problems.blocks.emplace_back(
        Paragraph{.text = result.problem, .lead = format("  {}: ", result.variant.name)});
    if (result.status != Status::ok) continue;
    std::vector<Nanos> medians(category_names.size());
    for (size_t index = 0; index < medians.size(); ++index)
      medians[index] = result.median_of(static_cast<Category>(index));
    stacks.rows.emplace_back(result.variant.name,
                             bars_by_category(medians, median(result.totals())));
  }
  return {{"",
           {headline(shell_command(comparison.command)),
            Paragraph{comparison.interrupted ? "Interrupted; these are the runs so far." : ""}},
           Section::Role::summary},

          {"Variants", {stacks, variants_table(comparison)}},
          problems,
          {"Verdict", paragraphs(comparison.verdict), Section::Role::summary},
          findings_section(comparison.findings)};
}

Document to_document(const Difference& difference) {
  std::vector<Row> times{{"seconds", "A", "B", "change"}};
  const auto add_time = [&times](std::string_view label, Nanos a, Nanos b) {
    if (std::max(a, b) >= 500us)
      times.push_back({std::string(label), seconds(a), seconds(b), change(b - a)});
  };
  for (size_t index = 0; index < category_names.size(); ++index) {
    add_time(category_names[index].label, difference.before.ledger[index].time,
             difference.after.ledger[index].time);
  }
  add_time("start-up", difference.before.total, difference.after.total);
  std::vector<Row> changes{{"what differs", "A", "B"}};
  for (const Change& each : difference.changes)
    changes.push_back({each.what, each.before.value_or("(none)"), each.after.value_or("(none)")});
  Section summary{"", paragraphs(difference.explanation), Section::Role::summary};
  summary.blocks.insert(summary.blocks.begin(), headline(difference_headline(difference)));
  return {summary,
          {"Where the time went",
           {Stacks{{{"A", bars_of(difference.before)}, {"B", bars_of(difference.after)}}},
            Table{times, 1}}},
          {"What differs",
           {Paragraph{changes.size() == 1 ? "The variables, cache folder and driver are the same."
                                          : ""},
            Table{changes}}},
          {"Libraries",
           {list_libraries("Loaded only in A: ", difference.libraries_removed),
            list_libraries("Loaded only in B: ", difference.libraries_added)}},
          findings_section(difference.findings)};
}

}  // namespace jitprobe::report
