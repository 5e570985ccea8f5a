#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/driver_init.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

Findings find_slow_driver_init(const Timeline& timeline) {
  const auto init_time = [](const Span& span) {
    return span.kind == SpanKind::driver_init ? span.self : Nanos{};
  };
  const auto slowest = std::ranges::max_element(timeline.spans, {}, init_time);
  if (slowest == timeline.spans.end() || init_time(*slowest) < threshold::slow_driver_init)
    return {};
  Finding finding = slow_init_finding(driver_init_of(timeline, *slowest));
  finding.spans = {static_cast<size_t>(slowest - timeline.spans.begin())};
  return {finding};
}

// The value of CUDA_VISIBLE_DEVICES that leaves only the used GPUs.
std::string list_used_gpus(const DriverInit& init) {
  const std::vector<std::string> given =
      split(find_value(init.variables, variable::visible_devices).value_or(""), ',');
  std::vector<std::string> names;
  for (const int gpu : init.used_gpus) {
    const auto index = static_cast<size_t>(gpu);
    names.push_back(index < given.size() ? std::string(trimmed(given[index]))
                                         : std::to_string(gpu));
  }
  return join(names, ",");
}

void blame_unused_gpus(const DriverInit& init, Finding& finding) {
  const size_t unused = init.visible_gpus - init.used_gpus.size();
  finding.evidence += format(
      " It sets up each of {} visible GPUs, and the program never used {} of them. If each takes "
      "as long, that is {}.",
      init.visible_gpus, unused,
      human_time(init.time * static_cast<int64_t>(unused) /
                 static_cast<int64_t>(init.visible_gpus)));
  const bool keeps_numbers =
      static_cast<size_t>(*init.used_gpus.rbegin()) + 1 == init.used_gpus.size();
  finding.fix = {
      keeps_numbers
          ? "show the program only the GPUs that it uses:"
          : "show the program only the GPUs that it uses, and have it count them from 0:"};
  add_setting(finding.fix, format("{}={}", variable::visible_devices, list_used_gpus(init)));
  if (!keeps_numbers) finding.fix.variables.clear();
}

}  // namespace

Finding slow_init_finding(const DriverInit& init) {
  Finding finding{
      .id = FindingId::slow_driver_init,
      .owner = init.driver,
      .title = "the driver is slow to initialise",
      .evidence = format("cuInit took {}, where 0.1 to 0.2 s is usual.", human_time(init.time))};
  const bool has_unused_gpus = !init.used_gpus.empty() && init.used_gpus.size() < init.visible_gpus;
  if (find_value(init.variables, variable::injection)) {
    finding.evidence +=
        format(" It starts the tool of {}.", assignment_in(init.variables, variable::injection));
    finding.fix = advise_unset(variable::injection, "that tool will then not run");
  } else if (!init.is_wsls && init.installation &&
             init.installation->gpus_without_persistence != 0) {
    finding.evidence +=
        format(" Persistence mode is off on {}, so the driver sets it up anew for each first user.",
               counted(static_cast<uint64_t>(init.installation->gpus_without_persistence), "GPU"));
    finding.fix = {"turn persistence mode on (idle GPUs then draw more power):",
                   {"sudo nvidia-smi -pm 1"}};
    if (has_unused_gpus)
      finding.fix.alternative =
          format("Or show the program only the GPUs that it uses, with {}={}.",
                 variable::visible_devices, list_used_gpus(init));
  } else if (has_unused_gpus) {
    blame_unused_gpus(init, finding);
  } else if (init.visible_gpus > 1 && !init.used_gpus.empty()) {
    finding.kind = Finding::Kind::needed;
    finding.evidence +=
        format(" It sets up each of {} GPUs, and the program uses them all.", init.visible_gpus);
    finding.fix = {"none is known for a program that needs them all."};
  } else if (init.visible_gpus > 1) {
    finding.evidence += format(" It sets up each of {} visible GPUs.", init.visible_gpus);
    finding.fix = {"show the program only the GPUs that it uses, such as:",
                   {export_command(variable::visible_devices, "0")}};
  } else {
    finding.kind = Finding::Kind::cost;
    finding.evidence += " The cause is unknown.";
    finding.fix = {
        "unknown; other programs that start or end on this GPU at the same time can delay it."};
  }
  return finding;
}

const FindingType catalogue::slow_driver_init{
    .name = "slow-driver-init",
    .meaning = "cuInit took a second or more, where 0.1 to 0.2 s is usual.",
    .advice = "Turn persistence mode on, and show the program only the GPUs that it uses.",
    .rule = find_slow_driver_init,
    .also_reported_by = {.doctor = true}};

}  // namespace jitprobe::analysis
