#include "cuda/arch/names.h"
#include "cuda/driver/errors.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/finding.h"
#include "findings/load_errors/load_errors.h"
#include "findings/load_groups.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

LoadErrorText explain_no_image(const Load& load, const Process& process, const Fix& rebuild) {
  const Text forced = process.settings.force_jit;
  if (!forced.empty() && load.verdict && load.gpus_lacking.empty()) {
    return {format("{} demands PTX, and {} has none for this GPU", forced, subject_of(load)),
            format("{} The process saw {}, so the driver ignored the machine code.",
                   describe_holdings(load), assignment_seen(process, forced)),
            advise_unset(forced)};
  }
  return {format("{} has no code that {} can run", subject_of(load),
                 load.gpus_lacking.empty() ? "this GPU" : cuda::gpu_names(load.gpus_lacking)),
          describe_holdings(load), rebuild};
}

Findings find_no_image(const Timeline& timeline) {
  Findings findings;
  // Of a device link with nothing usable, the driver says only that the kernel is not there.
  for (const int code : {driver_error::no_image, driver_error::not_found})
    std::ranges::move(find_load_errors(timeline, {FindingId::no_image, code, explain_no_image}),
                      std::back_inserter(findings));
  return findings;
}

}  // namespace

const FindingType catalogue::no_image{
    .name = "no-image",
    .meaning = "Error 209: nothing in an image fits this GPU, neither machine code nor PTX.",
    .advice = "Rebuild the file with -gencode for this GPU, or install a build that supports it.",
    .rule = find_no_image,
    .also_reported_by = {.inspect = true},
    .fails_start = FailsStart::always};

}  // namespace jitprobe::analysis
