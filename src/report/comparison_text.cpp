#include "report/comparison_report.h"
#include "report/prose.h"
#include "support/text.h"

namespace jitprobe::report {
namespace {

using namespace analysis;
using namespace std::chrono_literals;
using Status = VariantResult::Status;
using Row = std::vector<std::string>;

std::string seconds(Nanos time) { return format("{:.3f}", to_seconds(time)); }

std::string change(Nanos time) { return format("{:+.3f}", to_seconds(time)); }

std::string paragraphs(const std::vector<std::string>& lines) {
  std::string out;
  for (const std::string& line : lines) out += paragraph("", line);
  return out;
}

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

std::string variants_table(const Comparison& comparison, const Style& style) {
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
  return table_text(rows, style, 1);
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

std::string libraries_text(std::string_view lead, std::vector<std::string> paths) {
  constexpr size_t most_shown = 8;
  if (paths.empty()) return "";
  const size_t hidden = paths.size() - std::min(paths.size(), most_shown);
  paths.resize(paths.size() - hidden);
  if (hidden != 0) paths.push_back(format("{} more", hidden));
  return paragraph(lead, listed(paths));
}

}  // namespace

std::string to_text(const Comparison& comparison, const Style& style) {
  std::string problems;
  for (const VariantResult& result : comparison.variants) {
    if (!result.problem.empty())
      problems += paragraph(format("  {}: ", result.variant.name), result.problem);
  }
  return blocks_text(
      {style.bold(printable(shell_command(comparison.command))) +
           (comparison.interrupted ? "\nInterrupted; these are the runs so far.\n" : "\n"),
       variants_table(comparison, style), problems, paragraphs(comparison.verdict),
       findings_text(comparison.findings, style)});
}

std::string to_text(const Difference& difference, const Style& style) {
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
  return blocks_text(
      {style.bold(difference_headline(difference)) + '\n' + paragraphs(difference.explanation),
       table_text(times, style, 1),
       changes.size() == 1 ? "The variables, cache folder and driver are the same.\n"
                           : table_text(changes, style),
       libraries_text("Loaded only in A: ", difference.libraries_removed) +
           libraries_text("Loaded only in B: ", difference.libraries_added),
       findings_text(difference.findings, style)});
}

}  // namespace jitprobe::report
