#include <map>

#include "cuda/driver/errors.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/driver_init.h"
#include "support/paths.h"
#include "support/text.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {
namespace {

struct InitError {
  int code;
  Text meaning;
  Text advice;
};

constexpr int no_device = 100;
constexpr int invalid_device = 101;

constexpr auto init_errors = std::to_array<InitError>({
    {3, "the driver could not be initialised",
     "if this process was forked after CUDA was in use, start it by exec or spawn instead."},
    {34, "the library is the toolkit's stub, not a driver",
     "take the toolkit's stubs folder out of LD_LIBRARY_PATH and the program's run path."},
    {no_device, "no GPU is visible",
     "check that nvidia-smi lists a GPU here; a container needs one passed in."},
    {invalid_device, "a device number is invalid",
     "check that nvidia-smi lists the GPUs that the program asks for."},
    {802, "the system is not ready", "start nvidia-fabricmanager, of the driver's version."},
    {803, "libcuda does not match the kernel module",
     "use the libcuda of the kernel module's version; after a driver update, reboot."},
    {804, "this GPU does not support forward compatibility",
     "take the toolkit's compat folder off the library path, or update the driver."},
});

std::string describe_installation(const trace::Installation& installation, Text loaded) {
  std::string text = installation.kernel_module.empty()
                         ? " No NVIDIA kernel module was found."
                         : format(" The kernel module is {}.", installation.kernel_module);
  std::vector<std::string> others;
  for (const Text driver : installation.drivers) {
    // The copies are listed without their links, and a folder has only one libcuda.so.1.
    if (folder_of(std::string(driver)) != folder_of(std::string(loaded)))
      others.emplace_back(driver);
  }
  if (!others.empty()) text += format(" It took the place of {}.", listed(others));
  return text;
}

Findings find_driver_failed(const Timeline& timeline) {
  std::map<std::pair<int, std::string>, DriverInit> failures;
  for (const Span& span : timeline.spans) {
    if (span.activity != Activity::driver_init || span.outcome.result == 0) continue;
    const DriverInit init = driver_init_of(timeline, span);
    failures.try_emplace({init.result, init.driver}, init);
  }
  Findings findings;
  for (const auto& [key, init] : failures) {
    findings.push_back(driver_failed_finding(init));
    findings.back().is_implied |= init.result == driver_error::not_initialised &&
                                  !catalogue::forked_after_init.rule(timeline).empty();
  }
  return findings;
}

}  // namespace

Finding driver_failed_finding(const DriverInit& init) {
  const int code = init.result;
  const auto* known = std::ranges::find(init_errors, code, &InitError::code);
  const InitError error =
      known != init_errors.end()
          ? *known
          : InitError{code, "the cause is unknown", "unknown; nvidia-smi and dmesg may say more."};
  Finding finding{
      .id = FindingId::driver_failed,
      .kind = Finding::Kind::failure,
      .owner = init.driver,
      .title = format("cuInit failed: {}", error.meaning),
      .evidence = format("It returned error {}. The libcuda in use was {}.", code, init.driver),
      .fix = {std::string(error.advice)}};
  finding.is_implied = code == driver_error::stub_library;
  if (init.installation)
    finding.evidence += describe_installation(*init.installation, finding.owner);
  if ((code == no_device || code == invalid_device) &&
      find_value(init.variables, variable::visible_devices)) {
    finding.evidence +=
        format(" The process saw {}.", assignment_in(init.variables, variable::visible_devices));
    finding.fix = advise_unset(variable::visible_devices,
                               "or list GPUs that exist; a scheduler may have set it on purpose");
  }
  return finding;
}

const FindingType catalogue::driver_failed{
    .name = "driver-failed",
    .meaning =
        "cuInit failed: there is no GPU or driver, or libcuda does not match the kernel module.",
    .advice = "jitprobe doctor names the libcuda in use, and any that it hides.",
    .rule = find_driver_failed,
    .also_reported_by = {.doctor = true},
    .fails_start = FailsStart::always};

}  // namespace jitprobe::analysis
