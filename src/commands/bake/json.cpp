
#include "commands/bake/report.h"
#include "commands/common/machine_json.h"
#include "cuda/arch/names.h"

namespace jitprobe::commands::bake {
namespace {

using namespace render;

Json file_json(const BakedFile& file) {
  return {{"path", file.name},
          {"output", file.output},
          {"backup", text_or_null(file.backup)},
          {"changed", file.has_changed},
          {"compiled_modules", file.modules_compiled},
          {"bytes_before", file.bytes_before},
          {"bytes_after", file.bytes_after},
          {"lost_gpus", json_list(file.losses.gpus, cuda::sm_name)},
          {"loses_future_gpus", file.losses.has_future_gpus},
          {"switched_gpus", json_list(file.losses.switched_gpus, cuda::sm_name)},
          {"extra_targets", json_list(file.extra_targets, cuda::sm_name)}};
}

Json toolkit_json(const Toolkit& toolkit) {
  return {{"ptxas", toolkit.ptxas},
          {"version", cuda::cuda_version_name(toolkit.version)},
          {"first_driver", or_null(toolkit.first_driver())}};
}

}  // namespace

std::string to_json(const BakeResult& result) {
  Json document = json_document("bake");
  document["complete"] = result.left.empty();
  document["gpus"] = json_list(result.gpus, cuda::sm_name);
  document["seconds"] = to_seconds(result.time);
  document["toolkit"] = result.toolkit ? toolkit_json(*result.toolkit) : Json();
  document["files"] = json_list(result.files, file_json);
  document["left"] = json_list(result.left, problem_json);
  document["warnings"] = warnings_of(result);
  document["notes"] = result.notes;
  return dump(document);
}

}  // namespace jitprobe::commands::bake
