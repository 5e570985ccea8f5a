#include "cuda/arch/names.h"
#include "cuda/driver/errors.h"
#include "findings/catalogue.h"
#include "findings/finding.h"
#include "findings/load_errors/load_errors.h"
#include "findings/load_groups.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

LoadErrorText explain_invalid_ptx(const Load& load, const Process& /*process*/,
                                  const Fix& /*rebuild*/) {
  const std::string title = format("the driver could not compile the PTX of {}", subject_of(load));
  const std::string target =
      load.gpus.empty() ? "native" : cuda::sm_name({load.gpus.front()->capability});
  const bool is_ptx_file = load.in_file && load.owner.ends_with(".ptx");
  return {title,
          describe_holdings(load),
          {"have ptxas name the fault in that PTX, and correct the code that produced it:",
           {format("ptxas -arch={} -o /dev/null {}", target,
                   is_ptx_file ? shell_word(load.owner) : "FILE.ptx")}}};
}

Findings find_invalid_ptx(const Timeline& timeline) {
  return find_load_errors(timeline,
                          {FindingId::invalid_ptx, driver_error::invalid_ptx, explain_invalid_ptx});
}

}  // namespace

const FindingType catalogue::invalid_ptx{
    .name = "invalid-ptx",
    .meaning = "Error 218: the driver could not compile the PTX.",
    .advice = "Have ptxas name the fault: jitprobe repro extracts the PTX and runs it.",
    .rule = find_invalid_ptx,
    .fails_start = FailsStart::always};

}  // namespace jitprobe::analysis
