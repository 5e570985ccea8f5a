
#include "commands/common/machine_json.h"
#include "commands/inspect/report.h"
#include "cuda/arch/names.h"
#include "cuda/image/names.h"

namespace jitprobe::commands::inspect {
namespace {

using namespace render;
using namespace analysis;

Json prediction_json(const image::Prediction& prediction) {
  Json containers{{"native", prediction.native}, {"for-other-gpus", prediction.for_other_gpus}};
  for (const auto& [verdict, affected] : prediction.affected)
    containers[std::string(verdict_id(verdict))] = affected.modules.size();
  const auto jit = prediction.affected.find(image::Verdict::jit);
  return {{"gpu", cuda::sm_name(prediction.gpu)},
          {"verdict", verdict_id(prediction.verdict())},
          {"jit_ptx_bytes", jit == prediction.affected.end() ? 0 : jit->second.ptx_bytes},
          {"containers", containers}};
}

Json entry_json(const ListedEntry& listed) {
  const bool is_ptx = listed.entry.kind == image::CodeKind::ptx;
  return {{"container", listed.container},
          {"section", listed.place},
          {"kind", names_of(listed.entry.kind).id},
          {"arch", image::entry_name(listed.entry)},
          {"ptx_version", is_ptx ? Json(cuda::to_string(listed.entry.ptx_version)) : Json()},
          {"packing", inspect::name_of(listed.packing)},
          {"bytes", listed.stored_bytes},
          {"unpacked_bytes", listed.unpacked_bytes},
          {"picked_for", json_list(listed.picked_for, cuda::sm_name)},
          {"extracted_to", text_or_null(listed.extracted_to)}};
}

Json file_json(const InspectedFile& file) {
  Json bytes = Json::object();
  for (const auto& [entry, size] : file.bytes) bytes[image::entry_name(entry)] = size;
  return {{"path", file.path},
          {"vendor_library", file.is_vendor_library},
          {"allowed", file.is_allowed},
          {"containers", file.containers},
          {"predictions", json_list(file.predictions, prediction_json)},
          {"finalising_gpus", json_list(file.finalising_gpus, cuda::sm_name)},
          {"bytes", bytes},
          {"prunable_bytes", file.prunable_bytes},
          {"entries", json_list(file.entries, entry_json)}};
}

Json flags_json(const BuildFlags& flags) {
  return {{"nvcc", flags.nvcc},
          {"cmake", flags.cmake},
          {"visual_studio", flags.visual_studio},
          {"torch", flags.torch}};
}

}  // namespace

std::string to_json(const Inspection& inspection) {
  const Fleet& fleet = inspection.fleet;
  Json document = json_document("inspect");
  document["gpus"] = json_list(fleet.gpus, cuda::sm_name);
  document["newest_ptx"] = fleet.driver ? Json(cuda::to_string(fleet.driver->ptx)) : Json();
  document["force_jit"] = !fleet.settings.force_jit.empty();
  document["disable_jit"] = !fleet.settings.disable_jit.empty();
  document["force_tile_jit"] = !fleet.settings.force_tile_jit.empty();
  document["disable_tile_jit"] = !fleet.settings.disable_tile_jit.empty();
  document["files"] = json_list(inspection.files, file_json);
  document["findings"] = findings_json(inspection.findings);
  document["flags"] = {{"with_ptx", flags_json(inspection.flags)},
                       {"without_ptx", flags_json(inspection.flags_without_ptx)}};
  document["errors"] = json_list(inspection.errors, problem_json);
  document["notes"] = inspection.notes;
  return dump(document);
}

const char* name_of(image::Packing packing) {
  switch (packing) {
    case image::Packing::plain:
      return "plain";
    case image::Packing::lz4:
      return "lz4";
    case image::Packing::zstd:
      return "zstd";
    case image::Packing::unreadable:
      return "unreadable";
  }
  return {};
}

}  // namespace jitprobe::commands::inspect
