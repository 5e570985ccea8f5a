#include "commands/report/causes.h"

#include "commands/report/activities.h"
#include "commands/report/container.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;

Section::Role shown_if(bool is_telling) {
  return is_telling ? Section::Role::body : Section::Role::detail;
}

bool is_worth_a_row(Nanos time, const Diagnosis& diagnosis) {
  return time >= std::max(threshold::later_stall, diagnosis.total / 50);
}

// Only where the start made code as it ran. For JIT alone, the finding has better cures.
bool has_compiles_to_keep(const Diagnosis& diagnosis) {
  const auto matters = [&](FindingId id) {
    return std::ranges::any_of(diagnosis.findings, [id](const Finding& each) {
      return each.id == id && each.time >= threshold::slow_activity && !is_minor(each);
    });
  };
  const bool has_compiled =
      matters(FindingId::framework_cache) || matters(FindingId::runtime_compiler);
  return std::ranges::any_of(diagnosis.caches, [&](const CacheToKeep& cache) {
    if (cache.new_files == 0 || cache.keeper.empty()) return cache.new_files != 0;
    return has_compiled && (cache.keeper != driver_as_keeper || matters(FindingId::cache_cold));
  });
}

Json native_call_json(const NativeCall& call) {
  Json json{{"call", text_or_null(call.call)},
            {"caller", text_or_null(call.caller)},
            {"seconds", to_seconds(call.time)}};
  if (call.library.empty()) json["count"] = call.count;
  if (!call.library.empty()) json["library"] = call.library;
  return json;
}

}  // namespace

Section steps_section(const Diagnosis& diagnosis) {
  Table table{"process", "step", number_column("seconds"), "its largest part"};
  std::map<std::string, Nanos> processes;
  const std::string* previous = nullptr;
  for (const analysis::Step& step : diagnosis.steps) {
    const bool is_same_process = previous != nullptr && *previous == step.process;
    table.rows.push_back({is_same_process ? "" : step.process, step.name, in_seconds(step.time),
                          describe_main_activity(step.activities)});
    previous = &step.process;
    // What came before the program has bars of its own.
    if (!diagnosis.container || step.process != diagnosis.container->engine)
      processes[step.process] += step.time;
  }
  // In one process, the lines of the findings tell the order well enough. A debugger is no second.
  const auto large = std::ranges::count_if(processes, [&](const auto& process) {
    return process.second >= std::max(threshold::slow_activity, diagnosis.total / 10);
  });
  return {"Step by step", {table}, shown_if(large > 1 && diagnosis.debugger.empty())};
}

Section imports_section(const Diagnosis& diagnosis) {
  Table table{"import, with all it pulls in", number_column("seconds"), "imported at"};
  for (const ImportBranch& branch : diagnosis.imports) {
    if (!is_worth_a_row(branch.time, diagnosis)) continue;
    const bool is_optional = branch.is_optional && !branch.is_required;
    table.rows.push_back(
        {branch_cell(branch.package + (is_optional ? " (optional)" : ""), branch.depth),
         in_seconds(branch.time), short_place(branch.where)});
  }
  const auto is_large_import = [](const Finding& finding) {
    return finding.id == FindingId::slow_imports && is_large(finding);
  };
  return {"Chains of imports",
          {table},
          shown_if(std::ranges::any_of(diagnosis.findings, is_large_import))};
}

Section stages_section(const Diagnosis& diagnosis) {
  std::map<std::string, std::map<Stage, Nanos>> frameworks;
  for (const ActivityTotal& activity : diagnosis.activities) {
    if (activity.kind == ActivityKind::framework_compile || activity.stage != Stage::none)
      frameworks[activity.inside][activity.stage] += activity.time;
  }
  Section section{"The stages of compiling", {}, Section::Role::detail};
  for (const auto& [framework, times] : frameworks) {
    Bars bars;
    for (const auto& [stage, time] : times) {
      const auto kind =
          stage == Stage::autotuning ? ActivityKind::autotune : ActivityKind::framework_compile;
      bars.bars.push_back({std::string(names_of(stage).label), time,
                           std::string(names_of(stage).meaning), names_of(kind).id});
      bars.total += time;
    }
    if (times.rbegin()->first == Stage::none || !is_worth_a_row(bars.total, diagnosis)) continue;
    // The stages come in their order, and what belongs to none of them last.
    if (times.contains(Stage::none))
      std::rotate(bars.bars.begin(), bars.bars.begin() + 1, bars.bars.end());
    section.blocks.emplace_back(
        Paragraph{format("{}, {} in all:", framework, human_time(bars.total))});
    section.blocks.emplace_back(std::move(bars));
  }
  return section;
}

Section native_calls_section(const Diagnosis& diagnosis) {
  Table table{"library", "function", "called from", number_column("seconds")};
  for (const NativeCall& call : diagnosis.native_calls) {
    if (is_worth_a_row(call.time, diagnosis))
      table.rows.push_back({std::string(base_name(call.library)), call.call,
                            short_place(call.caller), in_seconds(call.time)});
  }
  return {"Computing in native libraries", {table}, Section::Role::detail};
}

Section setup_calls_section(const Diagnosis& diagnosis) {
  Table table{"set-up call", "called from", number_column("times"), number_column("seconds")};
  for (const NativeCall& call : diagnosis.setup_calls) {
    if (is_worth_a_row(call.time, diagnosis))
      table.rows.push_back({call.call, std::string(base_name(call.caller)),
                            std::to_string(call.count), in_seconds(call.time)});
  }
  const bool is_large =
      !diagnosis.setup_calls.empty() &&
      diagnosis.setup_calls.front().time >= threshold::slow_activity_in(diagnosis.total);
  return {"Setting up NVIDIA's libraries", {table}, shown_if(is_large)};
}

Section caches_section(const Diagnosis& diagnosis) {
  if (!has_compiles_to_keep(diagnosis)) return {};
  if (diagnosis.container && !diagnosis.container->is_apptainer())
    return volumes_section(diagnosis);
  Table table{"folder to keep", "filled by", number_column("size")};
  std::vector<std::string> pack{"tar", "-C", "/", "-czf", "caches.tgz", "--"};
  for (const CacheToKeep& cache : diagnosis.caches) {
    table.rows.push_back(
        {cache.path, cache.keeper, cache.bytes == 0 ? "" : human_size(cache.bytes)});
    pack.push_back(cache.path.substr(cache.path.find_first_not_of('/') == 1 ? 1 : 0));
  }
  return {"The caches to keep",
          {Paragraph{"To spare a new machine or container these compiles, bring it these caches:"},
           table,
           Commands{{shell_command(pack), "tar -C / -xzf caches.tgz", "ADD caches.tgz /"},
                    {"Pack them:", "Unpack them:", "Dockerfile:"}}}};
}

void add_causes(const Diagnosis& diagnosis, Json& document) {
  document["steps"] = json_list(diagnosis.steps, [](const analysis::Step& step) {
    return Json{{"process", step.process},
                {"name", step.name},
                {"at_seconds", to_seconds(step.at)},
                {"seconds", to_seconds(step.time)}};
  });
  document["imports"] = json_list(diagnosis.imports, [](const ImportBranch& branch) {
    return Json{{"package", branch.package},
                {"depth", branch.depth},
                {"where", text_or_null(branch.where)},
                {"optional", branch.is_optional},
                {"seconds", to_seconds(branch.time)}};
  });
  document["native_calls"] = json_list(diagnosis.native_calls, native_call_json);
  document["setup_calls"] = json_list(diagnosis.setup_calls, native_call_json);
  document["caches"] = json_list(diagnosis.caches, [](const CacheToKeep& cache) {
    return Json{{"path", cache.path},
                {"keeper", text_or_null(cache.keeper)},
                {"bytes", cache.bytes == 0 ? Json() : Json(cache.bytes)},
                {"new_files", cache.new_files}};
  });
}

}  // namespace jitprobe::commands::report
