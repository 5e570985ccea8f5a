#include "findings/container/container_without_gpu.h"

#include "findings/catalogue.h"
#include "findings/container/container.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Fix advise_passing_gpu(const Container& container) {
  if (container.is_apptainer())
    return {format("add this option of {} run:", container.engine), {"--nv"}};
  return {.advice = format("add this option of {} run:", container.engine),
          .commands = {container.engine == "podman" ? "--device nvidia.com/gpu=all" : "--gpus all"},
          .alternative = "It needs the NVIDIA Container Toolkit on this machine."};
}

bool asks_for_gpu(const Container& container) {
  return std::ranges::any_of(container.launch, [](Text word) {
    return word.starts_with("--gpus") || contains(word, "nvidia.com/gpu") ||
           is_listed(word, "--nv --nvccli");
  });
}

Findings find_container_without_gpu(const Timeline& timeline) {
  const auto container = describe_container(timeline);
  if (!container || timeline.container_view == nullptr) return {};
  bool has_looked = false;
  bool has_driver = false;
  for (const Span& span : timeline.spans) {
    if (span.kind == SpanKind::driver_init && span.outcome.result == 0) return {};
    has_looked |= span.kind == SpanKind::driver_search || span.kind == SpanKind::driver_init;
    has_driver |= span.kind == SpanKind::driver_init;
  }
  // Apptainer shows all of the machine's devices, and --nv adds the driver's libraries.
  const bool lacks_gpu = container->is_apptainer() ? !has_driver && !asks_for_gpu(*container)
                                                   : !timeline.container_view->has_gpu;
  if (!has_looked || !lacks_gpu) return {};
  Finding finding{
      .id = FindingId::container_without_gpu,
      .kind = Finding::Kind::mistake,
      .owner = container->image,
      .title = "the container has no GPU",
      .evidence = "The program looked for one, but the container was started without it.",
      .fix = advise_passing_gpu(*container),
      .is_owner_in_evidence = true};
  if (asks_for_gpu(*container)) {
    finding.evidence =
        "The command asks for one, but the container has none of the driver's devices.";
    finding.fix = {
        "check that nvidia-smi lists a GPU on this machine, and that the NVIDIA Container Toolkit "
        "is set up for the engine."};
  }
  return {finding};
}

bool is_about_absent_driver(const Finding& finding) {
  const bool names_driver = contains(finding.title + finding.evidence, "libcuda.so") ||
                            contains(finding.title + finding.evidence, "libnvidia-ml.so");
  switch (finding.id) {
    case FindingId::driver_failed:
    case FindingId::stub_driver:
    case FindingId::driver_too_old:
      return true;
    case FindingId::cpu_fallback:
      return names_driver || contains(finding.evidence, "cuInit");
    case FindingId::library_not_found:
      return names_driver;
    default:
      return false;
  }
}

}  // namespace

void blame_missing_gpu(Findings& findings) {
  const auto cause = std::ranges::find(findings, FindingId::container_without_gpu, &Finding::id);
  if (cause == findings.end()) return;
  for (Finding& finding : findings) {
    if (!is_about_absent_driver(finding)) continue;
    // The driver's own complaint, such as one about a device's permissions, would mislead.
    const std::string symptom = finding.id == FindingId::cpu_fallback ? ""
                                : finding.id == FindingId::library_not_found
                                    ? finding.title + ". "
                                    : "cuInit did not work. ";
    finding.evidence = symptom.empty()
                           ? cause->evidence
                           : format("{} {}{}", cause->evidence, symptom, finding.evidence);
    finding.title = symptom.empty()
                        ? "the container has no GPU, and the program went on without one"
                        : cause->title;
    finding.fix = cause->fix;
    finding.next.reset();
    cause->is_implied |= !finding.is_implied;
  }
}

const FindingType catalogue::container_without_gpu{
    .name = "container-without-gpu",
    .meaning = "The program looked for a GPU, and its container was started without one.",
    .advice =
        "Add --gpus all for Docker and nerdctl, --device nvidia.com/gpu=all for Podman, or --nv "
        "for Apptainer.",
    .rule = find_container_without_gpu,
    .explains_absent_cuda = true};

}  // namespace jitprobe::analysis
