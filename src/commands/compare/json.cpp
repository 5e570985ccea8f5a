#include "render/json.h"

#include "commands/compare/fixes/plan_report.h"
#include "commands/compare/report.h"

namespace jitprobe::commands::compare {
namespace {

using namespace render;
using namespace analysis;

Json seconds_json(std::optional<Nanos> time) { return time ? Json(to_seconds(*time)) : Json(); }

Json variant_json(const VariantResult& result, const Comparison& comparison) {
  const VariantResult* baseline = comparison.baseline();
  Json ledger = Json::array();
  for (const Category category : all_categories) {
    if (result.runs.empty()) break;
    const auto time_in = [&](const Diagnosis& run) { return run.ledger[category].time; };
    ledger.push_back({{"category", names_of(category).id},
                      {"seconds", to_seconds(median(transformed(result.runs, time_in)))}});
  }
  Json activities = Json::array();
  for (const ActivityNames& each : activity_kinds) {
    const auto time_in = [&](const Diagnosis& run) { return time_of(run.activities, each.kind); };
    if (const Nanos time = median(transformed(result.runs, time_in)); time > Nanos{})
      activities.push_back({{"kind", each.id}, {"seconds", to_seconds(time)}});
  }
  Json json{{"name", result.variant.name},
            {"status", status_name(result.status)},
            {"problem", result.problem},
            {"total_seconds", result.is_timed() ? seconds_json(median(result.totals())) : Json()},
            {"spread_seconds", to_seconds(spread(result.totals()))},
            {"extra_seconds", seconds_json(extra_time(result, baseline))},
            {"run_seconds", json_list(result.is_timed() ? result.totals() : Samples(), to_seconds)},
            {"ledger", ledger},
            {"activities", activities},
            {"fix_commands", result.variant.fix_commands},
            {"findings",
             findings_json(result.runs.empty() ? Findings() : result.typical_run().findings)}};
  if (on_windows || comparison.has_only_clues())
    json["new_cache_entries"] =
        json_list(result.runs, [](const Diagnosis& run) { return run.new_cache_entries; });
  return json;
}

}  // namespace

std::string to_json(const Comparison& comparison) {
  const VariantResult* baseline = comparison.baseline();
  Json document = json_document("compare");
  document["complete"] = !comparison.interrupted;
  if (comparison.has_only_clues()) document["recorded"] = false;
  document["command"] = comparison.command;
  document["baseline"] = baseline == nullptr ? Json() : Json(baseline->variant.name);
  document["variants"] = json_list(comparison.variants, [&](const VariantResult& result) {
    return variant_json(result, comparison);
  });
  document["depends_on_jit"] = or_null(comparison.depends_on_jit);
  document["jit_owners"] = comparison.jit_owners;
  document["cache_saves_seconds"] = seconds_json(comparison.cache_saves);
  document["all_caches_save_seconds"] = seconds_json(comparison.all_caches_save);
  document["helpful_commands"] = Json::array();
  if (comparison.plan) {
    for (const PlanStep& step : comparison.plan->steps) {
      for (const std::string& line : step.change.fix.commands) {
        if (is_for_a_shell(step.change.fix)) document["helpful_commands"].push_back(line);
      }
    }
    document["plan"] = plan_json(*comparison.plan);
  }
  document["survives_future_gpu"] = or_null(comparison.survives_future_gpu);
  document["verdict"] = comparison.verdict;
  document["findings"] = findings_json(comparison.findings);
  return dump(document);
}

const char* status_name(VariantResult::Status status) {
  switch (status) {
    case VariantResult::Status::not_run:
      return "not-run";
    case VariantResult::Status::ok:
      return "ok";
    case VariantResult::Status::failed:
      return "failed";
    case VariantResult::Status::timed_out:
      return "timed-out";
    case VariantResult::Status::invalid:
      return "invalid";
  }
  return {};
}

}  // namespace jitprobe::commands::compare
