#include "cuda/arch/names.h"
#include "cuda/arch/releases.h"
#include "cuda/driver/errors.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/finding.h"
#include "findings/load_errors/load_errors.h"
#include "findings/load_groups.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

LoadErrorText explain_ptx_too_new(const Load& load, const Process& process, const Fix& rebuild) {
  LoadErrorText explanation{format("the PTX of {} is newer than this driver", subject_of(load)),
                            describe_holdings(load), rebuild};
  if (process.devices.empty()) return explanation;
  const trace::Device& device = *process.devices.front();
  const auto picked =
      image::select_entry(load.entries, {.gpu = {device.capability}, .force_jit = true}).entry;
  if (!picked) return explanation;
  const cuda::PtxVersion version = load.entries[*picked].ptx_version;
  const auto limit = cuda::release_of_cuda_version(device.cuda_version);
  explanation.cause = format("It holds PTX {}, and the driver is for CUDA {}{}.",
                             cuda::to_string(version), cuda::cuda_version_name(device.cuda_version),
                             limit ? ", which ends at PTX " + cuda::to_string(limit->ptx) : "");
  const auto needed = cuda::release_of_ptx(version);
  explanation.fix.advice = format("update the driver{}, or {}",
                                  needed ? format(" to {} or later", needed->driver_branch) : "",
                                  explanation.fix.advice);
  if (load.gpus_lacking.empty() && !process.settings.force_jit.empty()) {
    explanation.cause += format(" Its machine code was ignored because of {}.",
                                assignment_seen(process, process.settings.force_jit));
    explanation.fix = advise_unset(process.settings.force_jit);
  }
  return explanation;
}

Findings find_ptx_too_new(const Timeline& timeline) {
  return find_load_errors(timeline,
                          {FindingId::ptx_too_new, driver_error::ptx_too_new, explain_ptx_too_new});
}

}  // namespace

const FindingType catalogue::ptx_too_new{
    .name = "ptx-too-new",
    .meaning = "Error 222: the PTX comes from a newer toolkit than this driver knows.",
    .advice =
        "Update the driver, or build machine code for this GPU. jitprobe doctor --max-ptx prints "
        "the driver's limit.",
    .rule = find_ptx_too_new,
    .also_reported_by = {.inspect = true},
    .fails_start = FailsStart::always};

}  // namespace jitprobe::analysis
