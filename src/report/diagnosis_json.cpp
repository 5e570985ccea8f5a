#include "image/names.h"
#include "report/diagnosis_report.h"
#include "report/json.h"

namespace jitprobe::report {
namespace {

using namespace analysis;

Json row_json(const LedgerRow& row) {
  return {{"category", names_of(row.category).id},
          {"seconds", to_seconds(row.time)},
          {"owners", json_list(row.owners, [](const OwnerShare& share) {
             return Json{{"owner", share.owner}, {"seconds", to_seconds(share.time)}};
           })}};
}

Json episode_json(const Episode& episode) {
  return {{"category", names_of(episode.category).id},
          {"owner", episode.owner.empty() ? unknown_owner : episode.owner},
          {"description", episode.description},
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
      {"variables", variables}};
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  constexpr std::array end_names{"last-event", "until", "cut-short"};
  constexpr std::array jit_names{"no-cuda", "none", "seen", "unknown"};
  Json document = json_document("run");
  document["complete"] = diagnosis.complete;
  document["command"] = diagnosis.command;
  document["gpus"] = json_list(diagnosis.gpus, [](const Gpu& gpu) {
    return Json{{"name", gpu.name}, {"arch", image::sm_name(gpu.arch)}};
  });
  document["total_seconds"] = to_seconds(diagnosis.total);
  document["avoidable_seconds"] = to_seconds(diagnosis.avoidable);
  document["startup_end"] = end_names.at(static_cast<size_t>(diagnosis.end_reason));
  document["jit"] = jit_names.at(static_cast<size_t>(diagnosis.jit));
  document["debugger"] = diagnosis.debugger.empty() ? Json() : Json(diagnosis.debugger);
  document["ledger"] = json_list(diagnosis.ledger, row_json);
  document["findings"] = findings_json(diagnosis.findings);
  document["later_stalls"] = json_list(diagnosis.later_stalls, episode_json);
  document["still_running"] = json_list(diagnosis.still_running, episode_json);
  document["notes"] = diagnosis.notes;
  document["processes"] = json_list(diagnosis.processes, process_json);
  document["target"] = {{"exit_status", or_null(diagnosis.target.status)},
                        {"signal", or_null(diagnosis.target.signal)},
                        {"timed_out", diagnosis.target.timed_out}};
  return dump(document);
}

}  // namespace jitprobe::report
