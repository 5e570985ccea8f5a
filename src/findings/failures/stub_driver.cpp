#include "cuda/driver/errors.h"
#include "cuda/driver/wsl.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/driver_init.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Findings find_stub_driver(const Timeline& timeline) {
  std::map<Text, Text> calls;
  for (const auto& [failure, process] : timeline.failed_calls) {
    if (failure->result == driver_error::stub_library)
      calls.emplace(failure->driver, failure->call);
  }
  for (const Span& span : timeline.spans) {
    const trace::Setting* setting = timeline.processes[span.process].setting;
    if (span.kind == SpanKind::driver_init && setting != nullptr &&
        span.outcome.result == driver_error::stub_library)
      calls.emplace(setting->driver, "cuInit");
  }
  Findings findings;
  for (const auto& [stub, call] : calls) {
    // WSL's shim is no stub, and the only way to the driver there.
    if (!driver::is_from_wsl(stub)) findings.push_back(stub_finding(stub, call));
  }
  return findings;
}

}  // namespace

Finding stub_finding(Text stub, Text call) {
  const std::string folder = folder_of(std::string(stub));
  return {.id = FindingId::stub_driver,
          .kind = Finding::Kind::failure,
          .owner = std::string(stub.empty() ? unknown_owner : stub),
          .title = "the libcuda in use is the toolkit's stub, not a driver",
          .evidence = format("{} returned {}. {} is only there to link against.", call,
                             driver_error::describe(driver_error::stub_library), stub),
          .fix = {format("take {} out of LD_LIBRARY_PATH, and out of the program's run path if it "
                         "is there:",
                         folder),
                  {drop_from_library_path(folder)}},
          .is_owner_in_evidence = true};
}

const FindingType catalogue::stub_driver{
    .name = "stub-driver",
    .meaning =
        "Error 34: the libcuda that was loaded is the toolkit's stub, which is only there to link "
        "against.",
    .advice = "Take the stubs folder out of LD_LIBRARY_PATH and the program's run path.",
    .rule = find_stub_driver,
    .also_reported_by = {.doctor = true},
    .fails_start = FailsStart::unless_a_kernel_ran,
    .explains_absent_cuda = true};

}  // namespace jitprobe::analysis
