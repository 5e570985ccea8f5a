#include "findings/catalogue.h"
#include "findings/container/container.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using Kind = Finding::Kind;

Finding describe_scheduling() {
  return {
      .kind = Kind::cost,
      .title = "the pod waited for a node",
      .evidence = "No node had room for it at first, as when one with a GPU has yet to be started.",
      .fix = {.advice =
                  "keep a node with a free GPU running, as with a pod of low priority that holds "
                  "the place. The pod's FailedScheduling events say what was lacking.",
              .risk = "an idle GPU costs as much as a busy one."}};
}

Finding describe_pull(const Container& container, const Span& pull) {
  const uint64_t bytes = pull.outcome.bytes_read;
  Finding finding{.kind = Kind::avoidable,
                  .title = "the image had to be pulled",
                  .evidence = format("{}{} was downloaded and unpacked first.", pull.owner,
                                     bytes == 0 ? "" : format(", of {},", human_size(bytes))),
                  .is_owner_in_evidence = true};
  const bool always_pulls = std::ranges::any_of(container.launch, [](Text word) {
    return is_listed(word, "--pull=always --pull=newer always newer");
  });
  if (container.is_pod()) {
    finding.fix = {
        "have each node pull it ahead of time, as with a DaemonSet that runs the image."};
  } else if (always_pulls) {
    finding.fix = {.advice = "leave --pull out, so that the image on this machine serves.",
                   .risk = "a newer image under the same tag is then not noticed."};
  } else {
    finding.fix = {
        "this machine has it now. On a new one, pull it ahead of time, as it boots or into its "
        "disk image:",
        {shell_command({container.engine, "pull", container.image})}};
  }
  finding.fix.alternative =
      "A smaller image is quicker too: start from a runtime image and not a devel one, and keep "
      "weights on a volume.";
  return finding;
}

Finding describe_creation(const Container& container) {
  Finding finding{.kind = Kind::cost, .title = "the container was slow to create"};
  if (container.is_pod()) {
    finding.evidence = "This is the time on its node, outside the pull, before the program began.";
    finding.fix = {
        "look at its init containers and volumes. With fsGroup, the kubelet changes the owner of "
        "every file of a volume, unless the pod's securityContext has:",
        {"fsGroupChangePolicy: OnRootMismatch"}};
  } else if (container.is_apptainer()) {
    finding.evidence =
        "Apptainer fetches and converts an image that is named by a URL, and unpacks one that it "
        "cannot mount.";
    finding.fix = {format("make a .sif file once with {} pull, and run that from a local disk.",
                          container.engine)};
  } else {
    finding.evidence = "The engine set up its files, network and limits before the program began.";
    finding.fix = {
        "see that the storage driver is not vfs, which copies the whole image for each container. "
        "Volumes with :z, :Z or :U are slow too, since each of their files is changed. This names "
        "the driver:",
        {format("{} info | grep -i -E 'storage driver|graphdrivername'", container.engine)}};
  }
  return finding;
}

Finding describe_hook(const Span& hook) {
  return {
      .kind = Kind::cost,
      .title = "NVIDIA's hook was slow to give the container its GPU",
      .evidence = format(
          "{} ran before the program. It has to wake each GPU that nothing else keeps in use.",
          hook.owner),
      .fix = {.advice = "keep the GPUs awake with persistence mode, on the host:",
              .commands = {"sudo nvidia-smi -pm 1"},
              .risk = "an idle GPU draws a little more power.",
              .alternative = "If that is on already, pass only the GPUs that the program uses."},
      .is_owner_in_evidence = true};
}

Findings find_slow_container(const Timeline& timeline) {
  const auto container = describe_container(timeline);
  Findings findings;
  for (const SpanKind kind : {SpanKind::scheduling, SpanKind::image_pull,
                              SpanKind::container_create, SpanKind::nvidia_hook}) {
    std::vector<size_t> spans;
    Nanos time{};
    for (size_t index = 0; container && index < timeline.spans.size(); ++index) {
      if (timeline.spans[index].kind != kind) continue;
      spans.push_back(index);
      time += timeline.spans[index].self;
    }
    if (time < (kind == SpanKind::container_create ? threshold::slow_container_creation
                                                   : threshold::slow_container_step))
      continue;
    const Span& span = timeline.spans[spans.back()];
    Finding& finding =
        findings.emplace_back(kind == SpanKind::scheduling    ? describe_scheduling()
                              : kind == SpanKind::image_pull  ? describe_pull(*container, span)
                              : kind == SpanKind::nvidia_hook ? describe_hook(span)
                                                              : describe_creation(*container));
    finding.id = FindingId::slow_container;
    finding.owner = span.owner.empty() ? container->image : span.owner;
    finding.is_owner_in_evidence = true;
    finding.spans = std::move(spans);
  }
  return findings;
}

}  // namespace

const FindingType catalogue::slow_container{
    .name = "slow-container",
    .meaning =
        "A step before the program was slow: scheduling the pod, pulling the image, creating the "
        "container, or NVIDIA's hook.",
    .advice =
        "Pull the image ahead of time and keep it small; for the hook, turn persistence mode on.",
    .rule = find_slow_container};

}  // namespace jitprobe::analysis
