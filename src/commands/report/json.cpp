#include "render/json.h"

#include "commands/report/report.h"
#include "cuda/image/names.h"

namespace jitprobe::commands::report {

using namespace render;

namespace {

using namespace analysis;

const char* name_of(StartOutcome outcome) {
  constexpr std::array names{"ready", "unknown", "still-starting", "failed"};
  return names.at(static_cast<size_t>(outcome));
}

Json row_json(const LedgerRow& row) {
  return {{"category", names_of(row.category).id},
          {"seconds", to_seconds(row.time)},
          {"owners", json_list(row.owners, [](const OwnerShare& share) {
             return Json{{"owner", share.owner}, {"seconds", to_seconds(share.time)}};
           })}};
}

Json ledger_json(std::span<const Nanos> times) {
  Json rows = Json::array();
  for (size_t row = 0; row < times.size(); ++row)
    rows.push_back({{"category", category_names[row].id}, {"seconds", to_seconds(times[row])}});
  return rows;
}

Json rank_number(std::string_view rank) { return or_null(parse_number<uint32_t>(rank)); }

Json episode_json(const Episode& episode) {
  return {{"category", names_of(episode.category).id},
          {"owner", episode.owner.empty() ? unknown_owner : episode.owner},
          {"description", episode.description},
          {"api", text_or_null(episode.api)},
          {"at_seconds", to_seconds(episode.at)},
          {"seconds", to_seconds(episode.time)}};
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
      {"sources", process.sources},
      {"driver", process.driver},
      {"cuda_version",
       process.cuda_version == 0 ? Json() : Json(image::cuda_version_name(process.cuda_version))},
      {"cache", process.cache},
      {"variables", variables},
      {"rank", rank_number(process.rank)},
      {"ready_seconds", to_seconds(process.ready)}};
}

Json own_time_json(const OwnTime& own) {
  const auto use = [&own](Nanos OwnTime::Use::*part) {
    return own.use ? Json(to_seconds(*own.use.*part)) : Json();
  };
  return {{"before_cuda_seconds", to_seconds(own.before_cuda)},
          {"after_cuda_seconds", to_seconds(own.after_cuda)},
          {"cpu_seconds", use(&OwnTime::Use::cpu)},
          {"disk_seconds", use(&OwnTime::Use::disk)},
          {"waiting_seconds", use(&OwnTime::Use::waiting)},
          {"import_seconds", to_seconds(own.importing)}};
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
          {"thread", phase.thread == 0 ? Json() : Json(phase.thread)},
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
  constexpr std::array cache_names{"", "hit", "miss"};
  return {{"compiler", compile.compiler},
          {"name", text_or_null(compile.name)},
          {"owner", compile.owner.empty() ? unknown_owner : compile.owner},
          {"cache", text_or_null(cache_names.at(static_cast<size_t>(compile.cache)))},
          {"at_seconds", to_seconds(compile.at)},
          {"seconds", to_seconds(compile.time)}};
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
                {"ledger", ledger_json(rank.ledger)}};
  };
  return {{"ranks", json_list(job.ranks, rank_json)},
          {"slowest", job.slowest},
          {"fastest_seconds", to_seconds(job.fastest_total)},
          {"median_seconds", to_seconds(job.median_total)},
          {"median_ledger", ledger_json(job.median_ledger)},
          {"straggles_in", job.straggles_in ? Json(names_of(*job.straggles_in).id) : Json()}};
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  constexpr std::array end_names{"last-event", "until", "cut-short"};
  constexpr std::array jit_names{"no-cuda", "none", "seen", "unknown"};
  Json document = json_document("run");
  document["outcome"] = name_of(diagnosis.outcome);
  document["complete"] = diagnosis.complete;
  document["command"] = diagnosis.command;
  document["gpus"] = json_list(diagnosis.gpus, [](const Gpu& gpu) {
    return Json{{"name", gpu.name}, {"arch", image::sm_name(gpu.arch)}};
  });
  document["total_seconds"] = to_seconds(diagnosis.total);
  document["avoidable_seconds"] = to_seconds(diagnosis.avoidable);
  document["startup_end"] = end_names.at(static_cast<size_t>(diagnosis.end_reason));
  document["jit"] = jit_names.at(static_cast<size_t>(diagnosis.jit));
  document["sources"] = diagnosis.sources;
  document["debugger"] = text_or_null(diagnosis.debugger);
  document["ledger"] = json_list(diagnosis.ledger, row_json);
  document["findings"] = findings_json(diagnosis.findings);
  document["program"] = own_time_json(diagnosis.own_time);
  document["packages"] = json_list(diagnosis.own_time.packages, package_json);
  document["phases"] = json_list(diagnosis.phases, phase_json);
  document["requests"] = json_list(diagnosis.requests, request_json);
  document["runtime_compiles"] = json_list(diagnosis.runtime_compiles, compile_json);
  document["job"] = diagnosis.job ? job_json(*diagnosis.job) : Json();
  document["later_stalls"] = json_list(diagnosis.later_stalls, episode_json);
  document["still_running"] = json_list(diagnosis.still_running, episode_json);
  document["notes"] = diagnosis.notes;
  for (const std::string& sentence : diagnosis.failed_children)
    document["notes"].push_back(sentence);
  document["processes"] = json_list(diagnosis.processes, process_json);
  document["target"] = {{"exit_status", or_null(diagnosis.target.status)},
                        {"signal", or_null(diagnosis.target.signal)},
                        {"timed_out", diagnosis.target.timed_out}};
  return dump(document);
}

}  // namespace jitprobe::commands::report
