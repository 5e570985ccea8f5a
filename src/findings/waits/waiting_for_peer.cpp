#include "cuda/variables/ranks.h"
#include "findings/catalogue.h"
#include "findings/failures/failure.h"
#include "findings/waits/peers.h"
#include "findings/waits/waits.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

std::string describe_awaited_file(const FileWait& wait) {
  if (wait.file == nullptr) return "Which file it is shows only in a run under jitprobe.";
  const trace::AwaitedFile& file = *wait.file;
  if (!file.exists) return format("It kept looking for {}, which was not there.", file.path);
  if (file.holder > 0)
    return format("Process {} ({}) had locked {}.", file.holder, file.holder_executable, file.path);
  return format("It kept looking at {}{}.", file.path,
                file.compilers == 0 ? "" : ", while a compiler was running in its folder");
}

Finding file_wait_finding(const FileWait& wait) {
  Finding finding = wait.waiting.finding(
      FindingId::waiting_for_peer, Finding::Kind::cost, "it waits on a file for another process",
      {describe_awaited_file(wait)},
      {.advice = "find out why that process is slow or missing. If both build or fetch the same "
                 "thing, do that once before they start.",
       .risk = "none, as long as they all use the result that was made for them."});
  if (wait.file != nullptr) finding.owner = wait.file->path;
  finding.is_owner_in_evidence = wait.file != nullptr;
  return finding;
}

// Empty unless the wait is at PyTorch's store.
std::string describe_meeting(const SampledStart& start, const PathPart& waiting) {
  const trace::RankMeeting* last = nullptr;
  for (const auto* meeting : start.timeline.trace->all<trace::RankMeeting>()) {
    if (last == nullptr || meeting->rank <= last->rank) last = meeting;
  }
  const FrameIndex python = start.frame_of(*waiting.segments().back()).python;
  if (last == nullptr ||
      !start.timeline.sampling.stacks.function_of(python).ends_with("._create_c10d_store"))
    return "";
  if (last->rank != 0)
    return format("This is rank {} of {}, and it had not reached rank 0.", last->rank, last->size);
  return last->connected == 0 || last->connected >= last->size
             ? ""
             : format("{} of {} ranks had come.", last->connected, last->size);
}

// Otherwise only the ranks of this run can be seen, and those of other machines may have come too.
std::string count_ranks(const SampledStart& start, const PathPart& waiting) {
  if (!start.never_ended(waiting)) return "";
  if (std::string meeting = describe_meeting(start, waiting); !meeting.empty()) return meeting;
  const auto lookup = [](Variables variables) {
    return [variables](Text name) { return find_value(variables, name).value_or(""); };
  };
  const uint32_t size = variable::size_of_job(lookup(start.variables_of(waiting)));
  std::set<uint32_t> started;
  std::set<uint32_t> come;
  const Sampling& sampling = start.timeline.sampling;
  for (const auto& [pid, process] : sampling.processes) {
    const auto rank = parse_number<uint32_t>(variable::find_rank(lookup(process->variables)));
    if (!rank) continue;
    started.insert(*rank);
    const FrameIndex stack = stack_at(start.timeline, pid, 0, waiting.segments().back()->end);
    if (pid == waiting.main_segment().pid || sampling.stacks[stack].role == Place::Role::peer_wait)
      come.insert(*rank);
  }
  if (size < 2 || come.empty()) return "";
  const auto name = [](const std::set<uint32_t>& ranks) {
    return format(
        "rank{} {}", ranks.size() == 1 ? "" : "s",
        listed_briefly(transformed(ranks, [](uint32_t rank) { return std::to_string(rank); }), 8));
  };
  std::erase_if(started, [&come](uint32_t rank) { return come.contains(rank); });
  return format("{} of {} ranks came to that wait in this run: {}.{}", come.size(), size,
                name(come), started.empty() ? "" : format(" It also started {}.", name(started)));
}

Findings find_waiting_for_peer(const SampledStart& start) {
  Findings findings;
  for (const FileWait& wait : find_file_waits(start)) {
    if (!wait.is_stale) findings.push_back(file_wait_finding(wait));
  }
  const PathPart waiting = network_waits(start).only(
      [&](const Segment& each) { return is_for_other_rank(start, each); });
  // Setting up a group takes a moment when all ranks are there.
  if (!start.matters(waiting) || waiting.time() < threshold::slow_peer) return findings;
  const std::string inside = waiting.inside();
  findings.push_back(waiting.finding(
      FindingId::waiting_for_peer, Finding::Kind::cost, "it waits for another rank",
      {inside.empty() ? "" : format("It waited for {}.", short_place(inside)),
       count_ranks(start, waiting)},
      {.advice = start.never_ended(waiting)
                     ? "check that every rank was started and is alive, and that they agree on the "
                       "world size, the address and the port."
                     : "speed up the slowest rank. Record each with -o %r.jitprobe, and give all "
                       "the traces to jitprobe report.",
       .risk = "none."}));
  return findings;
}

}  // namespace

const FindingType catalogue::waiting_for_peer{
    .name = "waiting-for-peer",
    .meaning =
        "The program waited for another rank, or for a process that holds a lock or is to write a "
        "file.",
    .advice = "Look at that process: it is slow, dead or was never started.",
    .activity_rule = find_waiting_for_peer};

}  // namespace jitprobe::analysis
