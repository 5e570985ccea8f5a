#include <map>

#include "cuda/driver/errors.h"
#include "findings/catalogue.h"
#include "findings/finding.h"
#include "support/text.h"
#include "timeline/endings.h"

namespace jitprobe::analysis {
namespace {

// By process: the last call that was refused memory, unless a later allocation made up for it.
std::map<size_t, trace::FailedCall> find_refusals(const Timeline& timeline) {
  std::map<size_t, trace::FailedCall> refusals;
  for (const Span& span : timeline.spans) {
    if (is_driver_call(span.kind) && span.outcome.result == driver_error::out_of_memory)
      refusals[span.process] = {.time = span.end, .call = span.record->call};
  }
  for (const auto& [failure, process] : timeline.failed_calls) {
    if (failure->result == driver_error::out_of_memory) refusals[process] = *failure;
    if (failure->result == 0) refusals.erase(process);
  }
  return refusals;
}

std::string describe_request(const Process& process, const trace::FailedCall& refusal) {
  std::string text = format("In {}, {} returned {}", name_of(process), refusal.call,
                            driver_error::describe(driver_error::out_of_memory));
  if (refusal.bytes != 0) text += " for " + human_size(refusal.bytes);
  if (refusal.total_bytes != 0)
    text += format(", with {} of {} free", human_size(refusal.free_bytes),
                   human_size(refusal.total_bytes));
  return text + ".";
}

// NVML is asked after the run, when only other programs are left.
void add_holders(const Timeline& timeline, const trace::FailedCall& refusal, Finding& finding) {
  constexpr size_t most_named = 3;
  std::optional<uint64_t> others;
  std::vector<std::string> names;
  for (const auto* held : timeline.trace->all<trace::MemoryHolder>()) {
    if (held->bus != refusal.bus) continue;
    if (held->holder == 0) {
      others = held->bytes;
    } else if (names.size() < most_named) {
      names.push_back(format("{} (pid {}) with {}", held->name.empty() ? "a process" : held->name,
                             held->holder, human_size(held->bytes)));
    }
  }
  if (!others) {
    finding.evidence += " Who held the rest is unknown.";
    finding.fix = {"ask for less, or free the GPU. This lists who uses it:", {"nvidia-smi"}};
    return;
  }
  const uint64_t used = refusal.total_bytes - std::min(refusal.free_bytes, refusal.total_bytes);
  if (refusal.total_bytes != 0)
    finding.evidence +=
        format(" This program held about {}.", human_size(used - std::min(used, *others)));
  finding.evidence += format(" After the run, other programs held {}{}{}.", human_size(*others),
                             names.empty() ? "" : ": ", listed(names));
  if (*others != 0 && refusal.bytes <= refusal.free_bytes + *others) {
    finding.fix = {
        "end the other programs on this GPU, or choose another one with "
        "CUDA_VISIBLE_DEVICES. This lists them:",
        {"nvidia-smi"}};
  }
}

// Whether the stacks are what did not fit, or took the room that an allocation then lacked.
bool blame_stacks(const trace::FailedCall& refusal, Finding& finding) {
  constexpr uint64_t default_stack_bytes = 1024;
  const uint64_t reserved = refusal.stack_bytes * refusal.gpu_threads;
  const bool is_cause = refusal.bytes == 0 ? reserved > refusal.free_bytes
                                           : refusal.bytes > refusal.free_bytes &&
                                                 refusal.bytes <= refusal.free_bytes + reserved &&
                                                 reserved >= refusal.total_bytes / 10;
  if (refusal.stack_bytes <= default_stack_bytes || !is_cause) return false;
  const std::string kernel = demangled(refusal.kernel);
  finding.title =
      kernel.empty()
          ? format("the stack limit takes {} of the GPU", human_size(reserved))
          : format("the kernel {} needs {} for its stacks", kernel, human_size(reserved));
  finding.evidence += format(
      " The driver reserves a stack for each of the {} threads that this GPU can hold, however few "
      "a launch has. {} {} a thread.",
      refusal.gpu_threads, kernel.empty() ? "cudaLimitStackSize is" : "This kernel needs",
      human_size(refusal.stack_bytes));
  finding.fix = {
      kernel.empty()
          ? "lower the cudaLimitStackSize that the program sets. A kernel with large local "
            "arrays raises it too; give that one a buffer from cudaMalloc instead."
          : "move its large local arrays into a buffer from cudaMalloc, with a part for "
            "each thread that is launched. This has nvcc print each kernel's stack frame:"};
  if (!kernel.empty()) finding.fix.commands = {"-Xptxas -v"};
  return true;
}

// CUDA maps all of its memory into the process, and reserves gigabytes of addresses as it starts.
bool blame_address_limit(const Process& process, const trace::FailedCall& refusal,
                         Finding& finding) {
  const uint64_t limit = process.setting == nullptr ? 0 : process.setting->address_limit;
  constexpr uint64_t ample = uint64_t{1} << 40U;
  if (limit == 0 || limit >= ample || refusal.bytes > refusal.free_bytes) return false;
  finding.owner = "ulimit -v";
  finding.title = "ulimit -v leaves CUDA too few addresses";
  finding.evidence += format(
      " The process may map only {}. CUDA reserves many gigabytes of addresses as it starts, and "
      "more for each allocation on the GPU.",
      human_size(limit));
  finding.fix = {
      "lift that limit, and limit the memory in use instead, as with a cgroup. A batch "
      "system may set it from the job's virtual memory.",
      {"ulimit -v unlimited"}};
  finding.observed = refusal.bytes != 0 || refusal.call == "cuInit";
  return true;
}

Findings find_out_of_memory(const Timeline& timeline) {
  // Only the first process to run out is reported, since the others follow from it.
  const Process* first_process = nullptr;
  trace::FailedCall first_refusal;
  for (const auto& [index, refusal] : find_refusals(timeline)) {
    const Process& process = timeline.processes[index];
    if ((first_process != nullptr && refusal.time >= first_refusal.time) ||
        !led_to_failure(timeline, process, refusal.time))
      continue;
    first_process = &process;
    first_refusal = refusal;
  }
  if (first_process == nullptr) return {};
  Finding finding{
      .id = FindingId::out_of_memory,
      .kind = Finding::Kind::failure,
      .owner = std::string(first_refusal.caller.empty() ? first_process->executable
                                                        : first_refusal.caller),
      .title = "the GPU ran out of memory",
      .evidence = describe_request(*first_process, first_refusal),
      .fix = {"ask for less, as with a smaller batch or model, or use a GPU with more memory."}};
  if (!blame_stacks(first_refusal, finding) &&
      !blame_address_limit(*first_process, first_refusal, finding))
    add_holders(timeline, first_refusal, finding);
  return {finding};
}

}  // namespace

const FindingType catalogue::out_of_memory{
    .name = "out-of-memory",
    .meaning =
        "Error 2: the GPU had too little free memory for an allocation or for its threads' stacks, "
        "or ulimit -v left too few addresses, and the program then failed.",
    .advice = "The finding says who holds the memory. End those programs, or ask for less.",
    .rule = find_out_of_memory};

}  // namespace jitprobe::analysis
