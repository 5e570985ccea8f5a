#include <algorithm>
#include <map>
#include <set>

#include "findings/catalogue.h"
#include "findings/finding.h"
#include "support/text.h"
#include "support/views.h"
#include "timeline/startup.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

struct GpuUse {
  std::vector<size_t> contexts;
  bool ran_kernel = false;
};
using GpuUses = std::map<int, GpuUse>;

std::map<size_t, GpuUses> gpu_uses_by_process(const Timeline& timeline) {
  std::map<size_t, GpuUses> uses;
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (span.outcome.gpu <= 0) continue;
    GpuUse& use = uses[span.process][span.outcome.gpu - 1];
    if (span.kind == SpanKind::context) use.contexts.push_back(index);
    use.ran_kernel |= span.kind == SpanKind::launch;
  }
  return uses;
}

// Threads that ask for the primary context at the same time all wait for the one that is made.
std::vector<size_t> separate_contexts(const Timeline& timeline, std::vector<size_t> contexts) {
  std::ranges::sort(contexts, {}, [&](size_t index) { return timeline.spans[index].start; });
  Nanos busy_until{};
  std::erase_if(contexts, [&](size_t index) {
    const Span& span = timeline.spans[index];
    const bool joined = span.start < busy_until && span.record->call != "cuCtxCreate";
    busy_until = std::max(busy_until, span.end);
    return joined;
  });
  return contexts;
}

Text maker_of(const Timeline& timeline, const Span& context) {
  return context.record->caller.empty() ? timeline.processes[context.process].executable
                                        : context.record->caller;
}

std::optional<Finding> find_repeated(const Timeline& timeline, int gpu, const GpuUse& use) {
  const std::vector<size_t> contexts = separate_contexts(timeline, use.contexts);
  if (contexts.size() < threshold::too_many_contexts) return std::nullopt;
  const Span& last = timeline.spans[contexts.back()];
  return Finding{
      .id = FindingId::extra_contexts,
      .owner = std::string(maker_of(timeline, last)),
      .title = format("{} makes a context again and again", base_name(maker_of(timeline, last))),
      .evidence = format("One process made {} contexts on GPU {}, the last with {}.",
                         contexts.size(), gpu, last.record->call),
      .fix = {"keep one context: retain the primary one once, and neither release nor reset it "
              "between steps."},
      .spans = {contexts.begin() + 1, contexts.end()}};
}

std::optional<Finding> find_unused(const Timeline& timeline, int gpu, const GpuUses& uses) {
  const GpuUse& use = uses.at(gpu);
  const bool ran_elsewhere =
      std::ranges::any_of(uses, [](const auto& other) { return other.second.ran_kernel; });
  // A run that was ended early might have used it later.
  const bool ran_to_end = timeline.target_exit != nullptr && timeline.target_exit->signal == 0 &&
                          find_mark(timeline, trace::Cause::until) == nullptr;
  if (use.ran_kernel || use.contexts.empty() || !ran_elsewhere || !ran_to_end) return std::nullopt;
  const Text maker = maker_of(timeline, timeline.spans[use.contexts.front()]);
  return Finding{
      .id = FindingId::extra_contexts,
      .owner = std::string(maker),
      .title = format("{} makes a context on a GPU where no kernel runs", base_name(maker)),
      .evidence = format("A process made one on GPU {}, but launched its kernels elsewhere. Copies "
                         "to and from that GPU are not watched.",
                         gpu),
      .fix = {"select the process's own GPU before its first CUDA call, or show it only that one "
              "with CUDA_VISIBLE_DEVICES (which can slow transfers between GPUs)."},
      .observed = false,
      .spans = use.contexts};
}

Findings find_extra_contexts(const Timeline& timeline) {
  Findings findings;
  const auto add = [&findings](std::optional<Finding> finding) {
    if (!finding) return;
    const auto same = std::ranges::find_if(findings, [&](const Finding& each) {
      return each.owner == finding->owner && each.observed == finding->observed;
    });
    if (same == findings.end()) {
      findings.push_back(std::move(*finding));
    } else {
      same->spans.insert(same->spans.end(), finding->spans.begin(), finding->spans.end());
    }
  };
  for (const auto& [process, uses] : gpu_uses_by_process(timeline)) {
    for (const auto& [gpu, use] : uses) {
      const auto unused = find_unused(timeline, gpu, uses);
      add(unused ? unused : find_repeated(timeline, gpu, use));
    }
  }
  return findings;
}

}  // namespace

const FindingType catalogue::extra_contexts{
    .name = "extra-contexts",
    .meaning =
        "A process made three or more contexts on one GPU, or one on a GPU where it ran no kernel.",
    .advice = "Keep one context, and select the process's GPU before its first CUDA call.",
    .rule = find_extra_contexts};

}  // namespace jitprobe::analysis
