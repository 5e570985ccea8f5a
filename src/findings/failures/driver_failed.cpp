#include <map>

#include "cuda/driver/errors.h"
#include "cuda/driver/wsl.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/driver_init.h"
#include "findings/failures/failure.h"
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
constexpr int system_call_failed = 304;
constexpr int module_mismatch = 803;
constexpr int no_forward_compatibility = 804;
constexpr int unknown_error = 999;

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
    {module_mismatch, "libcuda does not match the kernel module",
     "use the libcuda of the kernel module's version; after a driver update, reboot."},
    {no_forward_compatibility, "this GPU does not support forward compatibility",
     "take the toolkit's compat folder off the library path, or update the driver."},
});

// Empty unless WSL's libcuda is on the library path, behind the one in use.
Text hidden_wsl_driver(const DriverInit& init) {
  if (init.is_wsls || !init.installation) return {};
  const auto found = std::ranges::find_if(init.installation->drivers, driver::is_from_wsl);
  return found == init.installation->drivers.end() ? Text() : *found;
}

InitError explain_init_error(const DriverInit& init) {
  const auto* known = std::ranges::find(init_errors, init.result, &InitError::code);
  InitError error = known != init_errors.end()
                        ? *known
                        : InitError{init.result, "the cause is unknown",
                                    "unknown; nvidia-smi and dmesg may say more."};
  if (!init.is_wsls || init.result == driver_error::not_initialised) return error;
  if (init.result == driver_error::stub_library) error.meaning = "WSL's libcuda found no driver";
  error.advice =
      "check that nvidia-smi lists a GPU in Windows, update the driver there, and restart WSL with "
      "wsl --shutdown. A container needs /dev/dxg and /usr/lib/wsl.";
  return error;
}

// With no kernel module, its files in /dev are missing too, but are not the cause.
bool blame_device_file(const DriverInit& init, Finding& finding) {
  constexpr int no_such_file = 2;
  if (!init.installation || init.installation->closed_device.empty() ||
      init.installation->kernel_module.empty() ||
      (init.result != unknown_error && init.result != no_device &&
       init.result != system_call_failed))
    return false;
  const Text device = init.installation->closed_device;
  // The driver creates the second file only once it has a GPU to use.
  if (init.result == no_device && device != "/dev/nvidiactl") return false;
  const bool is_missing = init.installation->device_errno == no_such_file;
  finding.title =
      format("cuInit failed: {} {}", device, is_missing ? "is missing" : "is closed to this user");
  finding.fix = {
      format("give this user the group that owns {}, or the right to read and write it.", device)};
  if (is_missing)
    finding.fix = {
        "have the driver's tool create it on the host, as root. Then start a container again "
        "with --gpus all, or pass the file with --device:",
        {"nvidia-modprobe -u -c=0"}};
  return true;
}

// An image's own libcuda, as in the toolkit's compat folder, may hide the one that fits the module.
bool advise_matching_driver(const DriverInit& init, Finding& finding) {
  if (!init.installation || init.installation->kernel_module.empty() ||
      (init.result != module_mismatch && init.result != no_forward_compatibility))
    return false;
  for (const Text driver : init.installation->drivers) {
    if (!driver.ends_with(format(".so.{}", init.installation->kernel_module)) ||
        driver == init.driver)
      continue;
    finding.fix = {"have the loader take the libcuda of the kernel module's version first:",
                   {prefer_folder_of(driver)}};
    return true;
  }
  return false;
}

std::string describe_installation(const trace::Installation& installation, Text loaded,
                                  bool is_under_wsl) {
  std::string text = installation.kernel_module.empty()
                         ? " No NVIDIA kernel module was found."
                         : format(" The kernel module is {}.", installation.kernel_module);
  if (is_under_wsl) text = " This is WSL2, where the driver is that of Windows.";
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
    if (span.kind != SpanKind::driver_init || span.outcome.result == 0) continue;
    const DriverInit init = driver_init_of(timeline, span);
    failures.try_emplace({init.result, init.driver}, init);
  }
  Findings findings;
  for (const auto& [key, init] : failures) {
    findings.push_back(driver_failed_finding(init));
    if (init.result == no_device && std::ranges::any_of(init.variables, variable::turns_gpu_off) &&
        find_failed_processes(timeline).empty()) {
      // The user wanted that, so only JSON and gates have it.
      findings.back().kind = Finding::Kind::mistake;
      findings.back().is_implied = true;
    }
    findings.back().is_implied |= init.result == driver_error::not_initialised &&
                                  !catalogue::forked_after_init.rule(timeline).empty();
    findings.back().is_implied |= init.result == driver_error::out_of_memory &&
                                  init.address_limit != 0 &&
                                  !catalogue::out_of_memory.rule(timeline).empty();
  }
  return findings;
}

}  // namespace

Finding driver_failed_finding(const DriverInit& init) {
  const int code = init.result;
  const InitError error = explain_init_error(init);
  const Text hidden = hidden_wsl_driver(init);
  Finding finding{.id = FindingId::driver_failed,
                  .kind = Finding::Kind::failure,
                  .owner = init.driver,
                  .title = format("cuInit failed: {}", error.meaning),
                  .evidence = format("It returned {}. The libcuda in use was {}.",
                                     driver_error::describe(code), init.driver),
                  .fix = {std::string(error.advice)},
                  .next = NextStep{"check the machine", "jitprobe doctor"},
                  .is_owner_in_evidence = true};
  finding.is_implied = code == driver_error::stub_library && !init.is_wsls;
  if (init.installation)
    finding.evidence +=
        describe_installation(*init.installation, finding.owner, init.is_wsls || !hidden.empty());
  if (!hidden.empty()) {
    finding.fix = {"a Linux driver cannot work under WSL2. Remove its package, or put WSL's first:",
                   {prefer_folder_of(hidden)}};
    return finding;
  }
  if (blame_device_file(init, finding) || advise_matching_driver(init, finding)) return finding;
  if (code == driver_error::out_of_memory && init.address_limit != 0) {
    finding.title = "cuInit failed: ulimit -v leaves CUDA too few addresses";
    finding.evidence += format(" The process may map only {}.", human_size(init.address_limit));
    finding.fix = {"lift that limit:", {"ulimit -v unlimited"}};
    finding.next.reset();
  }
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
