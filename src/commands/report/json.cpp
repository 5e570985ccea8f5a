#include "render/json.h"

#include "commands/report/activities.h"
#include "commands/report/causes.h"
#include "commands/report/container.h"
#include "commands/report/failure.h"
#include "commands/report/report.h"
#include "cuda/arch/names.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;

const char* name_of(StartOutcome outcome) {
  switch (outcome) {
    case StartOutcome::ready:
      return "ready";
    case StartOutcome::unknown:
      return "unknown";
    case StartOutcome::still_starting:
      return "still-starting";
    case StartOutcome::failed:
      return "failed";
  }
  return {};
}

const char* name_of(RuntimeCompile::Cache value) {
  switch (value) {
    case RuntimeCompile::Cache::unused:
      return "";
    case RuntimeCompile::Cache::hit:
      return "hit";
    case RuntimeCompile::Cache::miss:
      return "miss";
  }
  return {};
}

const char* name_of(StartupEnd::Reason value) {
  switch (value) {
    case StartupEnd::Reason::last_event:
      return "last-event";
    case StartupEnd::Reason::until:
      return "until";
    case StartupEnd::Reason::cut_short:
      return "cut-short";
  }
  return {};
}

const char* name_of(JitStatus value) {
  switch (value) {
    case JitStatus::no_cuda:
      return "no-cuda";
    case JitStatus::none:
      return "none";
    case JitStatus::seen:
      return "seen";
    case JitStatus::unknown:
      return "unknown";
  }
  return {};
}

Json row_json(const LedgerRow& row) {
  return {{"category", names_of(row.category).id},
          {"seconds", to_seconds(row.time)},
          {"owners", json_list(row.owners, [](const OwnerShare& share) {
             return Json{{"owner", share.owner}, {"seconds", to_seconds(share.time)}};
           })}};
}

Json ledger_json(const TimeByCategory& times) {
  Json rows = Json::array();
  for (const Category row : all_categories)
    rows.push_back({{"category", names_of(row).id}, {"seconds", to_seconds(times[row])}});
  return rows;
}

Json sources_json(const std::set<trace::Source>& sources) {
  Json names = Json::array();
  for (const auto& [source, name] : trace::names_of(trace::Source{})) {
    if (sources.contains(source)) names.push_back(name);
  }
  return names;
}

Json rank_number(std::string_view rank) { return or_null(parse_number<uint32_t>(rank)); }

Json summary_json(const SpanSummary& summary) {
  return {{"category", names_of(summary.category).id},
          {"owner", summary.owner.empty() ? unknown_owner : summary.owner},
          {"description", summary.description},
          {"api", text_or_null(summary.api)},
          {"at_seconds", to_seconds(summary.at)},
          {"seconds", to_seconds(summary.time)}};
}

Json process_json(const CudaProcess& process) {
  Json variables = Json::object();
  for (std::string_view value : process.variables) {
    const std::string name(next_field(value, '='));
    variables.emplace(name, value);
  }
  return {
      {"pid", process.pid},
      {"executable", process.executable},
      {"sources", sources_json(process.sources)},
      {"driver", process.driver},
      {"cuda_version",
       process.cuda_version == 0 ? Json() : Json(cuda::cuda_version_name(process.cuda_version))},
      {"cache", process.cache},
      {"variables", variables},
      {"rank", rank_number(process.rank)},
      {"ready_seconds", to_seconds(process.ready)}};
}

Json program_json(const Diagnosis& diagnosis) {
  const ProgramSplit& own = diagnosis.program_split;
  const auto use = [&own](Nanos ProgramSplit::Use::*part) {
    return own.use ? Json(to_seconds(*own.use.*part)) : Json();
  };
  return {{"before_cuda_seconds", to_seconds(own.before_cuda)},
          {"after_cuda_seconds", to_seconds(own.after_cuda)},
          {"cpu_seconds", use(&ProgramSplit::Use::cpu)},
          {"disk_seconds", use(&ProgramSplit::Use::disk)},
          {"waiting_seconds", use(&ProgramSplit::Use::waiting)},
          {"import_seconds", to_seconds(time_of(diagnosis.activities, ActivityKind::import))}};
}

Json package_json(const Package& package) {
  return {{"name", package.name},
          {"import_seconds", to_seconds(package.importing)},
          {"library_seconds", to_seconds(package.libraries)},
          {"initialises_cuda_in", text_or_null(package.initialising_module)}};
}

Json phase_json(const Phase& phase) {
  return {{"name", phase.name},
          {"domain", text_or_null(phase.domain)},
          {"pid", phase.pid},
          {"thread", or_null(phase.thread)},
          {"depth", phase.depth},
          {"count", phase.count},
          {"at_seconds", to_seconds(phase.at)},
          {"seconds", to_seconds(phase.time)},
          {"ended", !phase.unfinished},
          {"ledger", ledger_json(phase.spent)}};
}

Json request_json(const Request& request) {
  return {{"api", text_or_null(request.api)},
          {"library", request.library},
          {"caller", text_or_null(request.caller)},
          {"seconds", to_seconds(request.time)},
          {"category", names_of(request.main_category).id},
          {"owner", text_or_null(request.main_owner)}};
}

Json compile_json(const RuntimeCompile& compile) {
  Json stages = Json::object();
  for (const auto& [name, time] : compile.stages) stages[name] = to_seconds(time);
  return {{"compiler", compile.compiler},
          {"name", text_or_null(compile.name)},
          {"owner", compile.owner.empty() ? unknown_owner : compile.owner},
          {"cache", text_or_null(name_of(compile.cache))},
          {"at_seconds", to_seconds(compile.at)},
          {"seconds", to_seconds(compile.time)},
          {"stages", stages}};
}

Json job_json(const Job& job) {
  const auto rank_json = [](const Rank& rank) {
    return Json{{"trace", rank.trace},
                {"host", text_or_null(rank.host)},
                {"rank", rank_number(rank.rank)},
                {"total_seconds", to_seconds(rank.total)},
                {"complete", rank.complete},
                {"failed", rank.failed},
                {"outcome", name_of(rank.outcome)},
                {"ledger", ledger_json(rank.ledger)},
                {"processes", json_list(rank.processes, process_json)}};
  };
  return {{"ranks", json_list(job.ranks, rank_json)},
          {"slowest", job.slowest},
          {"awaited", or_null(job.awaited)},
          {"fastest_seconds", to_seconds(job.fastest_total)},
          {"median_seconds", to_seconds(job.median_total)},
          {"median_ledger", ledger_json(job.median_ledger)},
          {"straggles_in", job.straggles_in ? Json(names_of(*job.straggles_in).id) : Json()}};
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  Json document = json_document("run");
  document["outcome"] = name_of(diagnosis.outcome);
  document["complete"] = diagnosis.complete;
  document["command"] = diagnosis.command;
  document["program_name"] = diagnosis.program;
  document["gpus"] = json_list(diagnosis.gpus, [](const Gpu& gpu) {
    return Json{{"name", gpu.name}, {"arch", cuda::sm_name(gpu.arch)}};
  });
  document["total_seconds"] = to_seconds(diagnosis.total);
  document["avoidable_seconds"] = to_seconds(diagnosis.avoidable);
  document["at_stake_seconds"] = to_seconds(diagnosis.at_stake);
  document["startup_end"] = name_of(diagnosis.end_reason);
  document["jit"] = name_of(diagnosis.jit);
  document["sources"] = sources_json(diagnosis.sources);
  document["debugger"] = text_or_null(diagnosis.debugger);
  document["container"] = container_json(diagnosis);
  document["ledger"] = json_list(diagnosis.ledger, row_json);
  document["sampled"] = diagnosis.is_sampled;
  document["activities"] = json_list(diagnosis.activities, activity_json);
  document["last_activity"] =
      diagnosis.last_activity ? activity_json(*diagnosis.last_activity) : Json();
  const RestOfRun& rest = diagnosis.rest_of_run;
  document["after_startup"] = {{"seconds", to_seconds(rest.time)},
                               {"largest", rest.largest ? activity_json(*rest.largest) : Json()}};
  document["findings"] = findings_json(diagnosis.findings);
  add_causes(diagnosis, document);
  document["program"] = program_json(diagnosis);
  document["packages"] = json_list(diagnosis.packages, package_json);
  document["phases"] = json_list(diagnosis.phases, phase_json);
  document["requests"] = json_list(diagnosis.requests, request_json);
  document["runtime_compiles"] = json_list(diagnosis.runtime_compiles, compile_json);
  document["job"] = diagnosis.job ? job_json(*diagnosis.job) : Json();
  document["later_stalls"] = json_list(diagnosis.later_stalls, summary_json);
  document["still_running"] = json_list(diagnosis.still_running, summary_json);
  document["notes"] = diagnosis.damage;
  for (const std::string& note : diagnosis.notes) document["notes"].push_back(note);
  for (const std::string& sentence : diagnosis.failed_children)
    document["notes"].push_back(sentence);
  document["processes"] = json_list(diagnosis.processes, process_json);
  document["failure"] = failure_json(diagnosis);
  document["target"] = {{"exit_status", or_null(diagnosis.target.status)},
                        {"signal", or_null(diagnosis.target.signal)},
                        {"timed_out", diagnosis.target.timed_out}};
  return dump(document);
}

}  // namespace jitprobe::commands::report
