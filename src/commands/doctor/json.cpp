#include "render/json.h"

#include "commands/common/machine_json.h"
#include "commands/doctor/report.h"
#include "cuda/arch/names.h"
#include "cuda/variables/descriptions.h"

namespace jitprobe::commands::doctor {
namespace {

using namespace render;
Json variable_json(std::string_view value) {
  const std::string_view name = next_field(value, '=');

  return {{"name", name}, {"value", value}, {"effect", text_or_null(variable::effect_of(name))}};
}

}  // namespace

std::string to_json(const MachineState& machine) {
  const driver::StartTrial& start = machine.start;
  const bool works = start.init_result == 0;
  Json document = json_document("doctor");
  document["gpus"] = json_list(start.gpus, gpu_json);
  document["driver"] = {
      {"works", works},
      {"path", text_or_null(start.library)},
      {"wsl_driver", text_or_null(machine.ptx.wsl_driver)},
      {"kernel_module", text_or_null(machine.kernel_module)},
      {"cuda_version",
       start.cuda_version == 0 ? Json() : Json(cuda::cuda_version_name(start.cuda_version))}};
  document["max_ptx"] = machine.ptx.newest ? Json(cuda::to_string(*machine.ptx.newest)) : Json();
  document["next_ptx_error"] = machine.ptx.newest ? Json(machine.ptx.result_of_next) : Json();
  document["targets"] = json_list(machine.ptx.targets, cuda::sm_name);
  document["init_seconds"] = works ? Json(to_seconds(start.init)) : Json();
  document["context_seconds"] =
      works && start.context_result == 0 ? Json(to_seconds(start.context)) : Json();
  document["persistence_mode"] =
      machine.managed_gpus.empty()
          ? Json()
          : Json(std::ranges::none_of(machine.managed_gpus, &driver::Gpu::lacks_persistence));
  document["cache"] = cache_json(machine.cache);
  document["jit_compiler"] = text_or_null(machine.jit_compiler);
  document["cupti"] = text_or_null(machine.cupti);
  document["variables"] = json_list(machine.variables, variable_json);
  document["findings"] = findings_json(machine.findings);
  return dump(document);
}

}  // namespace jitprobe::commands::doctor
