// The findings of `doctor`: what would slow or stop any program that is started from here.
#include <algorithm>

#include "commands/doctor/machine_state.h"
#include "cuda/arch/names.h"
#include "cuda/arch/releases.h"
#include "cuda/driver/errors.h"
#include "cuda/driver/libcuda.h"
#include "cuda/variables/descriptions.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/cache/cache_ephemeral.h"
#include "findings/driver_init.h"
#include "findings/setup/misspelt_variable.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::doctor {
namespace {

using analysis::Finding;
using analysis::FindingId;
using analysis::Findings;
using Kind = Finding::Kind;

Findings judge_init(const MachineState& machine, Variables variables) {
  const std::vector<trace::Text> drivers(machine.drivers.begin(), machine.drivers.end());
  const auto without_persistence =
      std::ranges::count_if(machine.managed_gpus, &driver::Gpu::lacks_persistence);
  const analysis::DriverInit init{
      .result = machine.start.init_result,
      .time = machine.start.init,
      .driver = machine.start.library,
      .variables = variables,
      .visible_gpus = machine.start.gpus.size(),
      .installation = trace::Installation{drivers, machine.kernel_module,
                                          static_cast<int>(machine.managed_gpus.size()),
                                          static_cast<int>(without_persistence),
                                          machine.closed_device.path, machine.closed_device.error},
      .is_wsls = machine.has_wsls_driver()};
  Findings findings;
  // A negative result is not the driver's: it is missing or it crashed.
  if (init.result > 0) findings.push_back(driver_failed_finding(init));
  if (init.result == driver_error::stub_library && !init.is_wsls)
    findings.push_back(analysis::stub_finding(init.driver, "cuInit"));
  if (init.time >= threshold::slow_driver_init)
    findings.emplace_back(slow_init_finding(init)).time = init.time;
  return findings;
}

void add_driver_findings(const MachineState& machine, Findings& findings) {
  const driver::StartTrial& start = machine.start;
  if (start.init_result == driver::no_library) {
    findings.push_back({FindingId::driver_failed,
                        Kind::failure,
                        "libcuda.so.1",
                        "there is no NVIDIA driver",
                        format("The loader said: {}.", start.library_error),
                        {"install the driver; a container needs a GPU passed in, as with docker "
                         "run --gpus all."}});
  } else if (start.init_result < 0) {
    findings.push_back({FindingId::driver_failed,
                        Kind::failure,
                        machine.drivers.empty() ? "libcuda.so.1" : machine.drivers.front(),
                        "the driver crashed, hung or is no driver",
                        "A process that only loads it and calls cuInit got no answer.",
                        {"unknown; nvidia-smi and dmesg may say more."}});
  } else if (start.context_result != 0) {
    findings.push_back({FindingId::driver_failed,
                        Kind::failure,
                        start.library,
                        "no context can be made on the first GPU",
                        format("cuDevicePrimaryCtxRetain returned {}.",
                               driver_error::describe(start.context_result)),
                        {"see in nvidia-smi whether the GPU's memory is full, or another process "
                         "has it exclusively."}});
  } else if (machine.ptx.result == driver_error::no_jit_compiler) {
    findings.push_back(
        {FindingId::no_jit_compiler,
         Kind::failure,
         start.library,
         "the driver cannot load its JIT compiler",
         format("Loading PTX returned {}.", driver_error::describe(machine.ptx.result)),
         {analysis::advise_jit_libraries(machine.has_wsls_driver()) + "."}});
  }
}

void add_variable_findings(Variables variables, Findings& findings) {
  const DriverSettings settings = read_driver_settings(variables);
  const bool is_eager =
      equal_ignoring_case(find_value(variables, variable::module_loading).value_or(""), "EAGER");
  const auto add = [&](FindingId id, std::string_view name, std::string_view effect) {
    if (name.empty()) return;
    findings.push_back(
        {id, Kind::recurring, std::string(name), format("{} {}", name, effect),
         std::string(variable::effect_of(name)),
         analysis::advise_unset(
             name, id == FindingId::eager_loading
                       ? "a program whose kernels wait for each other can then deadlock"
                       : "")});
  };
  add(FindingId::forced_jit, settings.force_jit, "makes every start compile");
  add(FindingId::jit_disabled, settings.disable_jit, "stops programs that need JIT");
  add(FindingId::forced_jit, settings.force_tile_jit, "has the driver compile tile kernels");
  add(FindingId::jit_disabled, settings.disable_tile_jit, "stops tile kernels that need JIT");
  add(FindingId::cache_disabled, settings.disable_cache, "turns the cache off");
  add(FindingId::eager_loading, is_eager ? variable::module_loading : "",
      "loads kernels that may never run");
}

void add_eager_default(const MachineState& machine, Variables variables, Findings& findings) {
  const int version = machine.start.cuda_version;
  const std::string_view mode = find_value(variables, variable::module_loading).value_or("");
  if (!cuda::needs_asking_to_load_lazily(version) || equal_ignoring_case(mode, "LAZY") ||
      equal_ignoring_case(mode, "EAGER"))
    return;
  findings.push_back(
      {FindingId::eager_loading, Kind::recurring, machine.start.library,
       "this driver loads kernels that may never run",
       format("It is for CUDA {}, and lazy loading is the default only from 12.2 on.",
              cuda::cuda_version_name(version)),
       analysis::advise_lazy_loading()});
}

void add_cache_findings(const cache::Location& cache, Findings& findings) {
  constexpr uint64_t too_small_for_a_library = uint64_t{32} << 20U;
  const auto add = [&](FindingId id, std::string title, std::string evidence, analysis::Fix fix,
                       bool observed) {
    findings.push_back({id, Kind::recurring,
                        cache.folder.empty() ? std::string(variable::cache_path) : cache.folder,
                        std::move(title), std::move(evidence), std::move(fix), observed});
    findings.back().is_owner_in_evidence = true;
  };
  if (cache.is_disabled) return;
  if (!cache.problem.empty()) {
    add(FindingId::cache_unwritable, "the cache cannot be written", cache.problem,
        analysis::advise_other_cache(), true);
    return;
  }
  if (cache.limit < too_small_for_a_library ||
      threshold::is_nearly_full(cache.bytes, cache.limit)) {
    add(FindingId::cache_too_small, "the cache has little room",
        format("{} holds {}, and its limit is {}.", cache.folder, human_size(cache.bytes),
               human_size(cache.limit)),
        analysis::advise_larger_cache(cache.limit), false);
  }
  if (cache.is_on_network) {
    add(FindingId::cache_slow, "the cache lies on a network file system",
        format("{} is on {}, and each use of it takes a lock.", cache.folder, cache.file_system),
        analysis::advise_other_cache(), false);
  }
  if (!cache.ephemeral_storage.empty())
    findings.push_back(analysis::ephemeral_cache_finding(cache.folder, cache.ephemeral_storage));
}

void add_shadowing_findings(const MachineState& machine, Findings& findings) {
  constexpr size_t most_named = 4;
  for (const binaries::Shadowing& each : machine.shadowing) {
    findings.push_back(
        {.id = FindingId::wrong_library,
         .kind = Kind::mistake,
         .owner = each.entry,
         .title = "one CUDA installation shadows another",
         .evidence =
             format("The entry {} of LD_LIBRARY_PATH has {}, which {} other copies, such as "
                    "{}. A program that was built for those may then lack a symbol.",
                    each.entry, listed_briefly(each.libraries, most_named),
                    each.libraries.size() == 1 ? "hides" : "hide", each.hidden),
         .fix = {"take that entry out, and set it only for the programs that need it:",
                 {analysis::drop_from_library_path(each.entry)}},
         .observed = false,
         .is_owner_in_evidence = true});
  }
}

}  // namespace

Findings find_machine_findings(const MachineState& machine) {
  const std::vector<std::string_view> variables(machine.variables.begin(), machine.variables.end());
  Findings findings = judge_init(machine, variables);
  std::ranges::move(analysis::find_variable_mistakes(variables), std::back_inserter(findings));
  add_driver_findings(machine, findings);
  add_variable_findings(variables, findings);
  add_eager_default(machine, variables, findings);
  add_cache_findings(machine.cache, findings);
  add_shadowing_findings(machine, findings);
  analysis::sort_findings(findings);
  return findings;
}

}  // namespace jitprobe::commands::doctor
