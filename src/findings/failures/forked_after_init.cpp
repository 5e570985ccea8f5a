#include <map>

#include "cuda/driver/errors.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/failures/failure.h"
#include "support/text.h"
#include "timeline/endings.h"

namespace jitprobe::analysis {
namespace {

// The process itself, or the one that it inherited a started driver from.
std::optional<size_t> find_starter(const Timeline& timeline, size_t index) {
  while (timeline.processes[index].devices.empty()) {
    const Process& process = timeline.processes[index];
    if (!process.is_fork || !process.parent) return std::nullopt;
    index = *process.parent;
  }
  return index;
}

Finding fork_finding(const Timeline& timeline, size_t starter, Text symptom) {
  const Process& process = timeline.processes[starter];
  const auto first_span = [&](SpanKind kind) -> const Span* {
    const auto found = std::ranges::find_if(timeline.spans, [&](const Span& span) {
      return span.process == starter && span.kind == kind;
    });
    return found == timeline.spans.end() ? nullptr : &*found;
  };
  Finding finding{
      .id = FindingId::forked_after_init,
      .kind = Finding::Kind::failure,
      .owner = std::string(process.executable),
      .title = "a child was forked after CUDA had started, so it cannot use the GPU",
      .evidence = format("{} {} started CUDA first", symptom, name_of(process)),
      .fix = {"fork before the first CUDA call, or start the child with exec. In Python, "
              "that is multiprocessing's start method \"spawn\"."}};
  const Span* init = first_span(SpanKind::driver_init);
  if (init != nullptr && !init->record->api.empty())
    finding.evidence +=
        format(", when {} called {}", base_name(init->record->asker), init->record->api);
  if (process.setting != nullptr && !process.setting->importing.empty())
    finding.evidence += format(" during the import of {}", process.setting->importing);
  if (init != nullptr) {
    const CallStacks& stacks = timeline.sampling.stacks;
    const FrameIndex stack =
        stack_at(timeline, process.pid, init->thread, init->start + init->duration() / 2);
    finding.where = stacks.place_of(stacks[stack].own);
  }
  if (!finding.where.empty()) finding.evidence += format(", at {}", short_place(finding.where));
  finding.evidence += ".";
  if (init != nullptr && init->record->api == "cudaGetDeviceCount" &&
      base_name(init->record->asker) == "libc10_cuda.so" &&
      first_span(SpanKind::context) == nullptr) {
    finding.evidence += " That is what torch.cuda.is_available() does.";
    finding.fix.advice += " Or have PyTorch look for GPUs without starting CUDA:";
    finding.fix.commands = {export_command("PYTORCH_NVML_BASED_CUDA_CHECK", "1")};
  }
  return finding;
}

Findings find_forked_after_init(const Timeline& timeline) {
  std::map<size_t, std::string> symptoms;
  const auto add = [&](size_t child, Text call) {
    const auto starter = find_starter(timeline, child);
    // PyTorch's message about a child may be printed by the parent.
    if (starter && call == trace::pytorch_refusal) {
      symptoms.emplace(*starter,
                       "PyTorch said \"Cannot re-initialize CUDA in forked subprocess\".");
    } else if (starter && starter != child) {
      symptoms.emplace(*starter, format("In the child (pid {}), {} returned {}.",
                                        timeline.processes[child].local_pid, call,
                                        driver_error::describe(driver_error::not_initialised)));
    }
  };
  for (const auto& [failure, process] : timeline.failed_calls) {
    // A child that never wants the GPU may still meet the error as it frees what it inherited.
    if (failure->result == driver_error::not_initialised &&
        (failure->call == trace::pytorch_refusal ||
         led_to_failure(timeline, timeline.processes[process], failure->time)))
      add(process, failure->call);
  }
  for (const Span& span : timeline.spans) {
    if (is_driver_call(span.kind) && span.outcome.result == driver_error::not_initialised)
      add(span.process, span.record->call);
  }
  Findings findings;
  for (const auto& [starter, symptom] : symptoms)
    findings.push_back(fork_finding(timeline, starter, symptom));
  return findings;
}

}  // namespace

const FindingType catalogue::forked_after_init{
    .name = "forked-after-init",
    .meaning =
        "Error 3: a process started CUDA and then forked, and such a child cannot use the GPU.",
    .advice =
        "Fork before the first CUDA call, or start the child with exec, as Python's spawn does.",
    .rule = find_forked_after_init};

}  // namespace jitprobe::analysis
