#include <algorithm>

#include "commands/common/machine_output.h"
#include "commands/doctor/report.h"
#include "cuda/arch/gpus.h"
#include "cuda/arch/names.h"
#include "cuda/driver/errors.h"
#include "cuda/variables/descriptions.h"
#include "support/text.h"

namespace jitprobe::commands::doctor {
namespace {

using namespace render;
std::string list_gpus(const MachineState& machine) {
  const std::vector<std::string> names =
      describe_gpus(machine.start.gpus.empty() ? machine.managed_gpus : machine.start.gpus);
  if (names.empty()) return "none found";
  return join(names, ", ") + (machine.start.gpus.empty() ? ", which CUDA cannot use" : "");
}

std::string describe_driver(const MachineState& machine) {
  const driver::StartTrial& start = machine.start;
  std::string text = start.library.empty() ? "none that loads" : start.library;
  if (start.cuda_version != 0) text += ", for CUDA " + cuda::cuda_version_name(start.cuda_version);
  if (machine.has_wsls_driver()) {
    return format(
        "{}; WSL2's shim for {}", text,
        machine.ptx.wsl_driver.empty() ? "the driver of Windows" : machine.ptx.wsl_driver);
  }
  return text + (machine.kernel_module.empty() ? "; no kernel module"
                                               : "; kernel module " + machine.kernel_module);
}

std::string describe_ptx(const driver::PtxTrial& ptx) {
  if (!ptx.newest)
    return ptx.result == 0 ? "unknown"
                           : "unknown; trying gave " + driver_error::describe(ptx.result);
  return format("up to {}; {}.{} gives {}", cuda::to_string(*ptx.newest), ptx.newest->major_version,
                ptx.newest->minor_version + 1, driver_error::describe(ptx.result_of_next));
}

std::string describe_targets(const driver::PtxTrial& ptx) {
  const std::vector<std::string> names = cuda::sm_names(ptx.targets);
  return names.empty() ? "unknown" : join(names, " ");
}

std::string describe_floor(const driver::StartTrial& start) {
  if (start.init_result != 0 || start.context_result != 0) return "unknown";
  return format("{} for cuInit and {} for a context, at best", human_time(start.init),
                human_time(start.context));
}

std::string describe_persistence(const std::vector<driver::Gpu>& gpus) {
  const auto off =
      static_cast<uint64_t>(std::ranges::count_if(gpus, &driver::Gpu::lacks_persistence));
  if (gpus.empty()) return "unknown";
  return off == 0 ? "on"
                  : format("off on {}, which slows the first cuInit on an idle one",
                           counted(off, "GPU"));
}

std::string describe_cache(const cache::Location& place) {
  if (place.folder.empty()) return "none";
  return format("{}; on {}; {}{}", describe_fill(place), place.file_system,
                place.problem.empty() ? "writable" : "not writable",
                place.is_disabled ? "; turned off" : "");
}

std::string describe_compiler(const MachineState& machine) {
  if (!machine.jit_compiler.empty()) return machine.jit_compiler;
  return machine.has_wsls_driver() ? "missing: the driver loaded none from /usr/lib/wsl/drivers"
                                   : "missing: it is not on the library path";
}

Section variables_section(const MachineState& machine) {
  Section section{"Variables",
                  {Paragraph{machine.variables.empty() ? "No CUDA variable is set." : ""}}};
  for (const std::string& variable : machine.variables) {
    const std::string_view name = first(variable, variable.find('='));
    const std::string_view effect = variable::effect_of(name);
    section.blocks.emplace_back(Paragraph{variable});
    section.blocks.emplace_back(
        Paragraph{std::string(effect.empty() ? "jitprobe knows of no effect that it has on a start."
                                             : effect),
                  Paragraph::Tone::quiet, "    "});
  }
  return section;
}

}  // namespace

Document to_document(const MachineState& machine) {
  Section facts{"This machine"};
  const auto add = [&facts](std::string_view label, std::string text) {
    facts.blocks.emplace_back(
        Paragraph{.text = std::move(text), .lead = format("  {:<14}", format("{}:", label))});
  };
  add("GPUs", list_gpus(machine));
  add("Driver", describe_driver(machine));
  add("PTX", describe_ptx(machine.ptx));
  add("Targets", describe_targets(machine.ptx));
  add("Floor", describe_floor(machine.start));
  add("Persistence", describe_persistence(machine.managed_gpus));
  add("Cache", describe_cache(machine.cache));
  add("JIT compiler", describe_compiler(machine));
  add("CUPTI",
      machine.cupti.empty() ? "not found; the loader source records without it" : machine.cupti);
  std::string summary = machine.findings.empty()
                            ? "Nothing here stands in the way of a fast start."
                            : format("CUDA works here, with {} to look at.",
                                     counted(machine.findings.size(), "thing"));
  if (analysis::has_failure(machine.findings)) summary = "CUDA does not work here as it should.";
  return {{"", {headline(summary)}, Section::Role::summary},
          facts,
          variables_section(machine),
          findings_section(machine.findings),
          notes_section(
              cuda::describe_unusual_gpus(transformed(machine.start.gpus, &driver::Gpu::arch))),
          machine.findings.empty()
              ? next_section("put your own command in the place of ./myapp", "jitprobe -- ./myapp")
              : next_section("apply the first fix and check again", "jitprobe doctor")};
}

}  // namespace jitprobe::commands::doctor
