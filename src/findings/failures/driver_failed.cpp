#include <map>

#include "cuda/driver/errors.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/load_groups.h"
#include "findings/rules.h"
#include "support/paths.h"
#include "support/text.h"
#include "trace/thresholds.h"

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

const trace::Installation* installation_of(const Timeline& timeline) {
  const auto all = timeline.trace->all<trace::Installation>();
  return all.empty() ? nullptr : all.front();
}

std::string driver_of(const Process& process) {
  return std::string(process.setting == nullptr || process.setting->driver.empty()
                         ? unknown_owner
                         : process.setting->driver);
}

std::optional<Text> value_seen(const Process& process, Text name) {
  return process.setting == nullptr ? std::nullopt : find_value(process.setting->variables, name);
}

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

Finding failure_finding(const Timeline& timeline, const Span& span) {
  const Process& process = timeline.processes[span.process];
  const int code = span.outcome.result;
  const auto* known = std::ranges::find(init_errors, code, &InitError::code);
  const InitError error =
      known != init_errors.end()
          ? *known
          : InitError{code, "the cause is unknown", "unknown; nvidia-smi and dmesg may say more."};
  Finding finding{.id = "driver-failed",
                  .kind = Finding::Kind::failure,
                  .owner = driver_of(process),
                  .title = format("cuInit failed: {}", error.meaning),
                  .evidence = format("It returned error {}. The libcuda in use was {}.", code,
                                     driver_of(process)),
                  .fix = {std::string(error.advice)}};
  finding.is_implied =
      code == driver_error::stub_library ||
      (code == driver_error::not_initialised && !find_forks_after_init(timeline).empty());
  if (const auto* installation = installation_of(timeline))
    finding.evidence += describe_installation(*installation, finding.owner);
  if ((code == no_device || code == invalid_device) &&
      value_seen(process, variable::visible_devices)) {
    finding.evidence +=
        format(" The process saw {}.", assignment_seen(process, variable::visible_devices));
    finding.fix = advise_unset(variable::visible_devices,
                               "or list GPUs that exist; a scheduler may have set it on purpose");
  }
  return finding;
}

void explain_slow_init(const Timeline& timeline, const Process& process, Finding& finding) {
  const trace::Installation* installation = installation_of(timeline);
  if (value_seen(process, variable::injection)) {
    finding.evidence +=
        format(" It starts the tool of {}.", assignment_seen(process, variable::injection));
    finding.fix = advise_unset(variable::injection, "that tool will then not run");
  } else if (installation != nullptr && installation->gpus_without_persistence != 0) {
    finding.evidence +=
        format(" Persistence mode is off on {}, so the driver sets it up anew for each first user.",
               counted(static_cast<uint64_t>(installation->gpus_without_persistence), "GPU"));
    finding.fix = {"turn persistence mode on (idle GPUs then draw more power):",
                   {"sudo nvidia-smi -pm 1"}};
  } else if (process.devices.size() > 1) {
    finding.evidence += format(" It sets up each of {} visible GPUs.", process.devices.size());
    finding.fix = {"show the program only the GPUs that it uses, such as:",
                   {export_command(variable::visible_devices, "0")}};
  } else {
    finding.kind = Finding::Kind::cost;
    finding.evidence += " The cause is unknown.";
    finding.fix = {
        "unknown; other programs that start or end on this GPU at the same time can delay it."};
  }
}

}  // namespace

Findings find_driver_failure(const Timeline& timeline) {
  std::map<std::pair<int, std::string>, const Span*> failures;
  for (const Span& span : timeline.spans) {
    if (span.activity == Activity::driver_init && span.outcome.result != 0) {
      failures.try_emplace({span.outcome.result, driver_of(timeline.processes[span.process])},
                           &span);
    }
  }
  Findings findings;
  for (const auto& [key, span] : failures) findings.push_back(failure_finding(timeline, *span));
  return findings;
}

Findings find_slow_driver_init(const Timeline& timeline) {
  const auto init_time = [](const Span& span) {
    return span.activity == Activity::driver_init ? span.self : Nanos{};
  };
  const auto slowest = std::ranges::max_element(timeline.spans, {}, init_time);
  if (slowest == timeline.spans.end() || init_time(*slowest) < threshold::slow_driver_init)
    return {};
  const Process& process = timeline.processes[slowest->process];
  Finding finding{
      .id = "slow-driver-init",
      .owner = driver_of(process),
      .title = "the driver is slow to initialise",
      .evidence = format("cuInit took {}, where 0.1 to 0.2 s is usual.", human_time(slowest->self)),
      .spans = {static_cast<size_t>(slowest - timeline.spans.begin())}};
  explain_slow_init(timeline, process, finding);
  return {finding};
}

}  // namespace jitprobe::analysis
