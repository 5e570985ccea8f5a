#include "commands/compare/fixes/plan_report.h"

#include "findings/catalogue.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::compare {
namespace {

using namespace render;
using analysis::Finding;

struct OutcomeNames {
  std::string_view id;
  std::string_view heading;
  std::string_view reason;  // Unless the rejection has its own.
};

OutcomeNames names_of(Outcome outcome) {
  constexpr std::string_view no_gain = "Tried, with no gain:";
  constexpr std::string_view not_laid = "Could not be laid over this program:";
  switch (outcome) {
    case Outcome::moves_cost:
      return {"moves-cost", no_gain, "it only moves the cost to after the start"};
    case Outcome::slows_requests:
      return {"slows-requests", no_gain, "the start is quicker, but later requests are slower"};
    case Outcome::broke:
      return {"broke", "Tried, and the program failed:"};
    case Outcome::no_effect:
      return {"no-effect", not_laid};
    case Outcome::not_possible:
      return {"not-possible", not_laid};
    default:
      return {"no-gain", no_gain, "it saves nothing that these runs can tell from noise"};
  }
}

std::string reason_of(const Rejection& rejection) {
  return rejection.detail.empty() ? std::string(names_of(rejection.outcome).reason)
                                  : rejection.detail;
}

std::string risk_of(const analysis::Fix& fix) {
  std::vector<std::string> sentences{fix.risk.empty() ? "none is known." : fix.risk};
  if (fix.overlay.may_change_results)
    sentences.emplace_back("It can change the program's results.");
  return join(sentences, " ");
}

// "1.2 s, as before", or "3.0 s instead of 1.2 s".
std::string describe_change(Nanos before, Nanos after) {
  const bool is_same = std::chrono::abs(after - before) <
                       std::max<Nanos>(before / 10, std::chrono::milliseconds(30));
  return is_same ? human_time(after) + ", about as before"
                 : format("{} instead of {}", human_time(after), human_time(before));
}

std::string describe_later(const Timing& before, const Timing& after) {
  if (!after.requests.empty()) {
    return format("The first request took {}. The second took {}.",
                  describe_change(before.requests.front(), after.requests.front()),
                  describe_change(before.requests.back(), after.requests.back()));
  }
  if (std::max(before.rest, after.rest) < threshold::worth_acting_on) return "";
  return format("The rest of the run took {}.", describe_change(before.rest, after.rest));
}

// A step is shown as a finding is, with its saving as the time.
Finding as_finding(const PlanStep& step) {
  const std::vector<std::string> lines = transformed(step.lines, analysis::short_place);
  std::vector<std::string> evidence{
      format("With this change, {} took {} instead of {}.",
             step.is_for_first_start ? "a first start on a new machine" : "the start",
             human_time(step.after.start), human_time(step.before.start)),
      describe_later(step.before, step.after),
      lines.empty() ? "" : format("It goes into the code at {}.", listed(lines))};
  std::erase(evidence, "");
  const analysis::Fix& fix = step.change.fix;
  return {.id = step.change.id,
          .title = step.change.title,
          .evidence = join(evidence, " "),
          .fix = {fix.advice, fix.commands, risk_of(fix)},
          .time = std::max(step.saving(), Nanos{}),
          .is_gated = true,
          .share = 1};
}

std::string summarise(const Plan& plan) {
  if (!plan.problem.empty()) return format("{} could not be measured as it is.", plan.program);
  if (plan.runs == 0 || plan.start.before.start == Nanos{})
    return format("No start of {} was finished.", plan.program);
  const bool is_for_first_start = plan.first_start && !plan.steps.empty() &&
                                  std::ranges::all_of(plan.steps, &PlanStep::is_for_first_start);
  const BeforeAndAfter times = is_for_first_start ? *plan.first_start : plan.start;
  const std::string before =
      format("{} starts in {}{}.", plan.program, human_time(times.before.start),
             is_for_first_start ? " on a new machine" : "");
  if (plan.steps.empty()) {
    const bool has_tried = !plan.rejected.empty() || !plan.untried.empty();
    return before + (has_tried ? " No change was shown to help." : " It has no fix to try.");
  }
  return format(
      "{} With {} it started in {}.", before,
      plan.steps.size() == 1 ? "this change" : format("these {} changes", plan.steps.size()),
      human_time(times.after.start));
}

Table times_table(const Plan& plan) {
  Table table{"seconds", number_column("before"), number_column("after")};
  const auto add = [&table](const char* label, Nanos before, Nanos after) {
    table.rows.push_back(
        {label, seconds_cell(in_seconds(before)), seconds_cell(in_seconds(after))});
  };
  if (const auto& row = plan.first_start)
    add("first start on a new machine", row->before.start, row->after.start);
  if (const auto& row = plan.kept_caches)
    add("start with kept caches", row->before.start, row->after.start);
  const auto& [before, after] = plan.start;
  if (plan.steps.empty()) {
    table.columns = {"start", number_column("seconds")};
    for (Row& row : table.rows) row.pop_back();
    return table;
  }
  if (table.rows.empty()) add("start", before.start, after.start);
  if (!after.requests.empty()) {
    add("first request", before.requests.front(), after.requests.front());
    add("second request", before.requests.back(), after.requests.back());
  }
  if (std::max(before.rest, after.rest) >= threshold::worth_acting_on)
    add("rest of the run", before.rest, after.rest);
  return table;
}

// The parts are one run's, so they are stretched to the median that the table gives.
Bars parts_of(const Timing& timing) {
  Bars bars = timing.parts;
  for (Bars::Bar& bar : bars.bars)
    bar.time = std::chrono::duration_cast<Nanos>(timing.start * share_of(bar, timing.parts));
  bars.total = timing.start;
  return bars;
}

Stacks times_picture(const Plan& plan) {
  Stacks stacks;
  if (plan.steps.empty()) return stacks;
  const auto add = [&stacks](std::string_view start, const BeforeAndAfter& times) {
    stacks.rows.emplace_back(format("{}before", start), parts_of(times.before));
    stacks.rows.emplace_back(format("{}after", start), parts_of(times.after));
  };
  if (plan.first_start) add("new machine, ", *plan.first_start);
  if (plan.kept_caches) add("kept caches, ", *plan.kept_caches);
  if (stacks.rows.empty()) add("", plan.start);
  return stacks;
}

// A single line says most, and tells two fixes of one finding apart.
std::string name_change(const analysis::Candidate& change) {
  return format("{} [{}]",
                change.fix.commands.size() == 1 ? change.fix.commands.front() : "the fix for",
                analysis::name_of(change.id));
}

Section rejected_section(const Plan& plan) {
  std::map<std::string_view, std::vector<std::string>, std::greater<>> by_heading;
  for (const Rejection& each : plan.rejected) {
    by_heading[names_of(each.outcome).heading].push_back(
        format("{}: {}", name_change(each.change), reason_of(each)));
  }
  for (const analysis::Candidate& change : plan.untried)
    by_heading["Not settled within --time-limit:"].push_back(name_change(change));
  Section section{"Not in the plan"};
  for (const auto& [heading, lines] : by_heading) {
    section.blocks.emplace_back(Paragraph{std::string(heading)});
    for (const std::string& line : lines)
      section.blocks.emplace_back(Paragraph{.text = line, .lead = "  - "});
  }
  return section;
}

std::vector<std::string> notes_on(const Plan& plan) {
  std::vector<std::string> notes;
  if (plan.steps.empty()) return notes;
  if (plan.rounds == 0)
    notes.emplace_back("Before and after were not measured again in turn, so they are less sure.");
  if (plan.is_stopped_unasked)
    notes.emplace_back(
        "Each run was stopped at --until, so a cost that a step moves past it was not seen. For a "
        "server, add --request COMMAND.");
  return notes;
}

Json change_json(const analysis::Candidate& change) {
  return {{"finding", analysis::name_of(change.id)},
          {"title", change.title},
          {"fix", change.fix.advice},
          {"fix_commands", change.fix.commands}};
}

void add_times(Json& json, const Timing& before, const Timing& after) {
  for (const auto& [name, timing] : {std::pair("before", &before), {"after", &after}}) {
    json[format("{}_seconds", name)] = to_seconds(timing->start);
    json[format("{}_rest_seconds", name)] = to_seconds(timing->rest);
    json[format("{}_request_seconds", name)] = json_list(timing->requests, to_seconds);
  }
}

Json row_json(const std::optional<BeforeAndAfter>& row) {
  Json json;
  if (row) add_times(json, row->before, row->after);
  return json;
}

}  // namespace

Document plan_document(const Plan& plan, bool is_interrupted) {
  return {{"",
           {headline(summarise(plan)), Paragraph{plan.problem, Paragraph::Tone::warning, "Why: "},
            Paragraph{is_interrupted ? "Interrupted; this is the plan so far." : ""}},
           Section::Role::summary},
          {"", {times_picture(plan)}, Section::Role::summary},
          {"The plan", {transformed(plan.steps, as_finding)}, Section::Role::summary},
          {"Before and after", {times_table(plan)}, Section::Role::summary},
          rejected_section(plan),
          notes_section(notes_on(plan))};
}

Json plan_json(const Plan& plan) {
  Json json;
  add_times(json, plan.start.before, plan.start.after);
  if (plan.start.before.start == Nanos{}) json["before_seconds"] = json["after_seconds"] = nullptr;
  json["problem"] = text_or_null(plan.problem);
  json["first_start"] = row_json(plan.first_start);
  json["kept_caches"] = row_json(plan.kept_caches);
  json["steps"] = json_list(plan.steps, [](const PlanStep& step) {
    Json each = change_json(step.change);
    each["where"] = step.lines;
    each["saves_seconds"] = to_seconds(step.saving());
    each["only_first_start"] = step.is_for_first_start;
    each["risk"] = risk_of(step.change.fix);
    each["may_change_results"] = step.change.fix.overlay.may_change_results;
    add_times(each, step.before, step.after);
    return each;
  });
  json["rejected"] = json_list(plan.rejected, [](const Rejection& rejection) {
    Json each = change_json(rejection.change);
    each["outcome"] = names_of(rejection.outcome).id;
    each["reason"] = reason_of(rejection);
    return each;
  });
  json["untried"] = json_list(plan.untried, change_json);
  json["rounds"] = plan.rounds;
  json["runs"] = plan.runs;
  json["search_seconds"] = to_seconds(plan.search_time);
  return json;
}

}  // namespace jitprobe::commands::compare
