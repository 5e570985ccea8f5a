#include "render/document.h"

#include <algorithm>
#include <map>

#include "findings/catalogue.h"
#include "support/paths.h"
#include "support/statistics.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::render {
namespace {

using analysis::Finding;

struct IsEmpty {
  bool operator()(const Paragraph& paragraph) const { return paragraph.text.empty(); }
  bool operator()(const Table& table) const { return table.rows.empty(); }
  bool operator()(const Bars& bars) const { return bars.bars.empty(); }
  bool operator()(const Stacks& stacks) const { return stacks.rows.empty(); }
  bool operator()(const Commands& commands) const { return commands.lines.empty(); }
  bool operator()(const analysis::Findings& findings) const { return findings.empty(); }
  bool operator()(const Terms& terms) const { return terms.empty(); }
};

bool has_time(const Finding& finding) {
  return !finding.spans.empty() || !finding.intervals.empty() || finding.time > Nanos{};
}

bool is_small(const Finding& finding) {
  return has_time(finding) && finding.kind != Finding::Kind::failure &&
         finding.total_time() < threshold::worth_acting_on;
}

bool is_kept_in_view(const Finding& finding) {
  return finding.is_gated || finding.is_hidden_by_cache;
}

// Many small findings of one cause weigh what they do together, and share one fix.
analysis::Findings group_small_ones(analysis::Findings findings) {
  constexpr size_t fewest_grouped = 4;
  std::map<analysis::FindingId, size_t> counts;
  for (const Finding& finding : findings) counts[finding.id] += is_small(finding) ? 1U : 0U;
  analysis::Findings grouped;
  std::map<analysis::FindingId, size_t> places;
  for (Finding& finding : findings) {
    if (!is_small(finding) || counts[finding.id] < fewest_grouped) {
      grouped.push_back(std::move(finding));
    } else if (const auto [place, is_new] = places.try_emplace(finding.id, grouped.size());
               is_new) {
      finding.title += format(", and {} more like it", counts[finding.id] - 1);
      finding.evidence += " The others need the same kind of fix; --json names each.";
      grouped.push_back(std::move(finding));
    } else {
      grouped[place->second].time += finding.time;
      grouped[place->second].later_time += finding.later_time;
      if (auto& share = grouped[place->second].share) *share += finding.share.value_or(0);
    }
  }
  if (!places.empty()) analysis::sort_findings(grouped);
  return grouped;
}

}  // namespace

Cell warning_cell(std::string text) {
  Cell cell(std::move(text));
  cell.is_warning = true;
  return cell;
}

Cell code_cell(std::string text) {
  Cell cell(std::move(text));
  cell.is_code = true;
  return cell;
}

Cell seconds_cell(std::string figure) {
  Cell cell(std::move(figure));
  cell.is_seconds = true;
  return cell;
}

Cell branch_cell(std::string text, size_t depth) {
  Cell cell(std::move(text));
  cell.depth = depth;
  return cell;
}

bool Table::is_tree() const {
  return std::ranges::any_of(rows, [](const Row& row) { return row.front().depth != 0; });
}

Row Table::headings() const {
  Row row;
  for (const Column& column : columns) {
    const std::string below = join(column.subheadings, ", ");
    row.emplace_back(below.empty() ? column.heading : format("{} ({})", column.heading, below));
  }
  return row;
}

bool is_empty(const Block& block) { return std::visit(IsEmpty(), block); }

Document arranged_for_reading(Document document) {
  for (Section& section : document) std::erase_if(section.blocks, is_empty);
  std::erase_if(document, [](const Section& section) { return section.blocks.empty(); });
  std::stable_partition(document.begin(), document.end(), [](const Section& section) {
    return section.role == Section::Role::summary;
  });
  return document;
}

Paragraph headline(std::string text) { return {std::move(text), Paragraph::Tone::headline}; }

std::vector<Block> paragraphs(const std::vector<std::string>& texts) {
  return transformed(texts, [](const std::string& text) { return Block(Paragraph{text}); });
}

Section findings_section(analysis::Findings findings, std::string verdict) {
  std::erase_if(findings, [](const Finding& finding) { return finding.is_implied; });
  analysis::tell_namesakes_apart(findings);
  return {"Findings",
          {Paragraph{std::move(verdict)}, group_small_ones(std::move(findings))},
          Section::Role::summary};
}

Section notes_section(const std::vector<std::string>& notes) {
  Section section{"Notes"};
  for (const std::string& note : notes)
    section.blocks.emplace_back(Paragraph{note, Paragraph::Tone::quiet, "Note: "});
  return section;
}

Section next_section(std::string_view purpose, std::string command) {
  return {"What next",
          {Paragraph{format("Next, {}:", purpose)}, Commands{{std::move(command)}}},
          Section::Role::closing};
}

std::vector<Cure> cures_of(const analysis::Fix& fix) {
  std::vector<Cure> cures;
  if (!fix.warm_command.empty()) cures.push_back({{fix.quick_advice}, {{fix.warm_command}}});
  cures.push_back({{(cures.empty() ? "" : "For good, ") + fix.advice}, {fix.commands}});
  if (!fix.bake_command.empty()) {
    cures.push_back({{format("Or, {}without a rebuild{} (it keeps the original):",
                             fix.bake_command.starts_with("RUN ") ? "in the Dockerfile and " : "",
                             fix.bake_time.empty() ? "" : ", in about " + fix.bake_time)},
                     {{fix.bake_command}}});
  }
  if (!fix.alternative.empty()) cures.push_back({{fix.alternative}});
  if (!fix.alternative_command.empty()) cures.back().commands = {{fix.alternative_command}};
  cures.front().advice.lead = "Fix:";
  return cures;
}

bool is_minor(const Finding& finding) {
  return is_negligible(finding) || (is_small(finding) && !is_kept_in_view(finding));
}

bool is_negligible(const Finding& finding) {
  return has_time(finding) && finding.kind != Finding::Kind::failure && !is_kept_in_view(finding) &&
         finding.share.value_or(1) < threshold::share_worth_showing;
}

bool is_large(const Finding& finding) {
  return !is_minor(finding) && finding.share >= threshold::share_worth_explaining;
}

std::string shown_time(const Finding& finding) {
  // A recurring finding has the same time as its cause.
  const bool is_own = finding.kind != Finding::Kind::failure &&
                      finding.kind != Finding::Kind::mistake &&
                      finding.kind != Finding::Kind::recurring;
  if (!has_time(finding) || !(is_own || is_minor(finding))) return "";
  if (finding.later_time < threshold::later_stall) return human_time(finding.time);
  if (finding.time == Nanos{}) return human_time(finding.later_time) + " later";
  return format("{}, and {} later", human_time(finding.time), human_time(finding.later_time));
}

std::string tag_of(const Finding& finding) {
  return format("{}{}", analysis::name_of(finding.id), finding.observed ? "" : ", inferred");
}

bool needs_file_line(const Finding& finding) {
  return is_absolute_path(finding.owner) && !finding.is_owner_in_evidence;
}

Bars bars_by_kind(std::span<const analysis::Diagnosis> runs) {
  using namespace analysis;
  Bars bars{.total = median(transformed(runs, &Diagnosis::total))};
  for (const ActivityNames& each : activity_kinds) {
    const auto time_in = [&](const Diagnosis& run) { return time_of(run.activities, each.kind); };
    bars.bars.push_back({std::string(each.label), median(transformed(runs, time_in)), "", each.id});
  }
  // Without samples, what is unexplained is the program's own time, as the report calls it.
  static_assert(activity_kinds.back().kind == ActivityKind::unknown);
  const bool is_sampled = std::ranges::any_of(runs, &Diagnosis::is_sampled);
  const Nanos own = is_sampled ? Nanos{} : std::exchange(bars.bars.back().time, {});
  const auto [id, label] = names_of(Category::program);
  bars.bars.push_back({std::string(label), own, "", id});
  return bars;
}

double share_of(const Bars::Bar& bar, const Bars& bars) {
  return bars.total > Nanos{} ? std::clamp(to_seconds(bar.time) / to_seconds(bars.total), 0.0, 1.0)
                              : 0;
}

std::string in_seconds(Nanos time) { return format("{:.3f}", to_seconds(time)); }

std::string change_in_seconds(Nanos time) {
  std::string size = in_seconds(std::chrono::abs(time));
  if (size == in_seconds({})) return size;
  return (time < Nanos{} ? "-" : "+") + size;
}

}  // namespace jitprobe::render
