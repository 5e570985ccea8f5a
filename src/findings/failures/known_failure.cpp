#include "cuda/frameworks/known_failures.h"
#include "findings/catalogue.h"
#include "findings/failures/failure.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

const KnownFailure* find_row(const Timeline& timeline, const Process& process) {
  const trace::ProcessError* error = last_error_of(timeline, process);
  const int signal = fatal_signal_of(timeline, process);
  const bool is_short = !timeline.trace->all<trace::SharedMemoryRequest>().empty();
  const bool has_oom_kill = timeline.close != nullptr && timeline.close->has_oom_kill;
  for (const KnownFailure& row : known_failures()) {
    if (row.needs_oom_kill && !has_oom_kill) continue;
    if ((error != nullptr && error->known == row.id) ||
        (signal != 0 && signal == row.signal && (is_short || !row.needs_full_shared_memory)))
      return &row;
  }
  return nullptr;
}

void add_shared_memory(const Timeline& timeline, Finding& finding) {
  const auto requests = timeline.trace->all<trace::SharedMemoryRequest>();
  const auto need_of = [](const trace::SharedMemoryRequest* request) {
    return request->total_bytes - std::min(request->free_bytes, request->total_bytes) +
           request->bytes;
  };
  // A program holds several such files at a time, and failed before it had made them all.
  uint64_t gibibytes = 8;
  if (!requests.empty()) {
    const trace::SharedMemoryRequest& largest = **std::ranges::max_element(requests, {}, need_of);
    gibibytes = std::max(gibibytes, (need_of(&largest) * 8 >> 30U) + 1);
    finding.evidence = format(
        "/dev/shm has {}. The program asked for a file of {} there, with {} free, and may need "
        "several.",
        human_size(largest.total_bytes), human_size(largest.bytes), human_size(largest.free_bytes));
  }
  finding.owner = "/dev/shm";
  for (std::string& line : finding.fix.commands)
    line = fill_template(line, {{"size", format("{}g", gibibytes)}});
}

Findings find_known_failure(const Timeline& timeline) {
  std::vector<const Process*> chain = find_failed_processes(timeline);
  std::ranges::reverse(chain);
  for (const Process* process : chain) {
    const KnownFailure* row = find_row(timeline, *process);
    // A program that still runs may have handled its error, and be stuck over something else.
    const bool has_ended = has_ended_badly(timeline, *process);
    const bool is_program = process->pid == timeline.processes.front().pid;
    if (row == nullptr || (!has_ended && is_program && row->limit.empty())) continue;
    Finding finding{.id = FindingId::known_failure,
                    .kind = Finding::Kind::failure,
                    .owner = std::string(process->executable),
                    .title = std::string(row->cause),
                    .evidence = std::string(row->evidence),
                    .fix = {std::string(row->fix), {row->lines.begin(), row->lines.end()}},
                    .observed = has_ended && !row->says.empty(),
                    .is_owner_in_evidence = true};
    if (row->limit == "shared-memory") add_shared_memory(timeline, finding);
    if (row->limit == "memlock" && process->setting != nullptr &&
        process->setting->memlock_limit != 0)
      finding.evidence += format(" The limit is {}.", human_size(process->setting->memlock_limit));
    return {finding};
  }
  return {};
}

}  // namespace

const FindingType catalogue::known_failure{
    .name = "known-failure",
    .meaning =
        "The program failed or hung with an error whose cause is known, such as a missing C "
        "compiler or a /dev/shm that is too small.",
    .advice = "The finding has the fix for that error.",
    .rule = find_known_failure,
    .needs_loader = true,
    .is_outside_cuda = true};

}  // namespace jitprobe::analysis
