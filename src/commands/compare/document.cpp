#include "commands/common/rerun.h"
#include "commands/compare/fixes/plan_report.h"
#include "commands/compare/report.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;
using Status = VariantResult::Status;

template <class MakeText>
Row row_of(std::string_view label, const Comparison& comparison, MakeText make_text) {
  Row row{std::string(label)};
  for (const VariantResult& result : comparison.variants) row.emplace_back(make_text(result));
  return row;
}

Cell total_cell(const VariantResult& result) {
  if (result.status == Status::ok) return seconds_cell(in_seconds(median(result.totals())));
  if (result.status == Status::timed_out)
    return seconds_cell("at least " + in_seconds(median(result.totals())));
  return status_name(result.status);
}

Table variants_table(const Comparison& comparison) {
  Table table{"seconds"};
  for (const VariantResult& result : comparison.variants)
    table.columns.push_back(number_column(result.variant.name));
  std::vector<Row>& rows = table.rows;
  Nanos least = 500us;
  std::map<const VariantResult*, Bars> times;
  for (const VariantResult& result : comparison.variants) {
    times[&result] = bars_by_kind(result.runs);
    if (result.status == Status::ok) least = std::max(least, times[&result].total / 100);
  }
  const std::vector<Bars::Bar>& kinds = times.begin()->second.bars;
  for (size_t at = 0; at < kinds.size(); ++at) {
    const auto time = [&](const VariantResult& result) { return times[&result].bars[at].time; };
    if (std::ranges::max(transformed(comparison.variants, time)) < least) continue;
    rows.push_back(row_of(kinds[at].label, comparison, [&](const auto& result) {
      return result.is_timed() ? seconds_cell(in_seconds(time(result))) : Cell();
    }));
  }
  rows.push_back(row_of(comparison.has_only_clues() ? "whole run, median" : "start-up, median",
                        comparison, total_cell));
  rows.push_back(row_of("spread", comparison, [](const auto& result) {
    return result.runs.size() < 2 ? Cell()
                                  : seconds_cell("±" + in_seconds(spread(result.totals())));
  }));
  rows.push_back(row_of("runs", comparison, [](const auto& result) {
    return result.is_timed() ? std::to_string(result.runs.size()) : "";
  }));
  if (comparison.has_only_clues()) {
    rows.push_back(row_of("new cache entries", comparison, [](const auto& result) {
      return result.runs.empty() ? "" : std::to_string(result.runs.back().new_cache_entries);
    }));
  }
  if (const VariantResult* baseline = comparison.baseline()) {
    rows.push_back(row_of("against " + baseline->variant.name, comparison,
                          [baseline](const auto& result) -> Cell {
                            const auto extra = extra_time(result, baseline);
                            if (!extra || &result == baseline) return "";
                            if (*extra != Nanos{}) return seconds_cell(change_in_seconds(*extra));
                            return has_too_few_runs(result, *baseline) ? "too few runs" : "none";
                          }));
  }
  return table;
}

Section next_after_comparison(const Comparison& comparison) {
  const bool has_fix = !std::ranges::all_of(comparison.findings, is_minor);
  const auto rerun =
      command_to_rerun(has_fix ? Arguments{"compare"} : Arguments{}, comparison.command);
  if (!rerun) return next_section("read what the variants are", "jitprobe explain variant cold");
  return next_section(has_fix ? "apply the first fix and compare again" : "see where a start goes",
                      *rerun);
}

Document variants_document(const Comparison& comparison) {
  Section problems{"Variants that did not work"};
  Stacks stacks;
  for (const VariantResult& result : comparison.variants) {
    problems.blocks.emplace_back(
        Paragraph{.text = result.problem, .lead = format("  {}: ", result.variant.name)});
    if (result.status == Status::ok)
      stacks.rows.emplace_back(result.variant.name, bars_by_kind(result.runs));
  }
  return {{"",
           {headline(shell_command(comparison.command)),
            Paragraph{comparison.interrupted ? "Interrupted; these are the runs so far." : ""}},
           Section::Role::summary},

          {"Verdict", paragraphs(comparison.verdict), Section::Role::summary},
          {"Variants", {stacks, variants_table(comparison)}},
          problems,
          findings_section(comparison.findings),
          next_after_comparison(comparison)};
}

}  // namespace

Document to_document(const Comparison& comparison) {
  if (!comparison.plan) return variants_document(comparison);
  Document document = plan_document(*comparison.plan, comparison.interrupted);
  const bool has_others = std::ranges::any_of(comparison.variants, [](const VariantResult& each) {
    return each.variant.name != variant_name::as_is && !each.variant.is_trial;
  });
  if (has_others) {
    std::ranges::move(variants_document(comparison), std::back_inserter(document));
    return document;
  }
  document.push_back({"Variants", {variants_table(comparison)}, Section::Role::detail});
  const auto rerun = command_to_rerun(comparison.plan->options, comparison.command);
  if (rerun && comparison.plan->problem.empty())
    document.push_back(next_section(comparison.plan->steps.empty()
                                        ? "see where a start goes"
                                        : "make these changes, and see where the rest goes",
                                    *rerun));
  return document;
}

}  // namespace jitprobe::commands::compare
