#include "cuda/driver/errors.h"
#include "findings/catalogue.h"
#include "findings/finding.h"
#include "findings/load_errors/load_errors.h"
#include "findings/load_groups.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

LoadErrorText explain_no_jit_compiler(const Load& load, const Process& /*process*/,
                                      const Fix& rebuild) {
  Fix fix = rebuild;
  fix.advice =
      "install the driver's own libnvidia-ptxjitcompiler.so.1 where the loader finds it "
      "before any other (in a container, mount it too), or " +
      fix.advice;
  return {format("{} needs the JIT compiler, which the driver cannot load", subject_of(load)),
          describe_holdings(load), fix};
}

Findings find_no_jit_compiler(const Timeline& timeline) {
  return find_load_errors(timeline, {FindingId::no_jit_compiler, driver_error::no_jit_compiler,
                                     explain_no_jit_compiler});
}

}  // namespace

const FindingType catalogue::no_jit_compiler{
    .name = "no-jit-compiler",
    .meaning = "Error 221: the driver cannot load libnvidia-ptxjitcompiler.",
    .advice = "Install the one that belongs to the driver; in a container, mount it too.",
    .rule = find_no_jit_compiler,
    .also_reported_by = {.doctor = true},
    .fails_start = FailsStart::always};

}  // namespace jitprobe::analysis
