#include "findings/catalogue.h"
#include "findings/waits/waits.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

struct Verdict {
  std::string title;
  std::string evidence;
  Fix fix;
};

Verdict held(std::string evidence) {
  return {
      "it waits for a lock that another program holds",
      std::move(evidence),
      {.advice = "let that process finish, or end it if it is stuck. Removing the file does not "
                 "free the lock.",
       .risk = "its work is lost."}};
}

// Where a process that holds the lock could be, without jitprobe seeing it. Empty if nowhere.
std::string_view hiding_place(const trace::AwaitedFile& file, bool is_kept_open) {
  if (file.sharing == trace::Sharing::with_machines) return "on another machine";
  const bool is_ruled_out = is_kept_open && file.is_closed;
  return file.sharing == trace::Sharing::none || is_ruled_out ? "" : "outside this container";
}

Verdict judge(const SampledStart& start, const FileWait& wait) {
  const trace::AwaitedFile& file = *wait.file;
  if (file.holder > 0) {
    return held(format("Process {} ({}), which is no part of this run, has locked {}.", file.holder,
                       file.holder_executable, file.path));
  }
  // Linux blocks a thread only on a lock that is held, and lists none from another pid namespace.
  const bool is_blocked = std::ranges::any_of(wait.waiting.segments(), [](const Segment* segment) {
    return segment->has_state(trace::ThreadState::lock);
  });
  if (file.holder < 0 || is_blocked) {
    return held(format(
        "A process that Linux does not name, as in another container, has locked {}.", file.path));
  }
  if (file.is_open)
    return held(format("A process still has {} open, perhaps in another container.", file.path));

  const std::string age = format("{} was last written {} ago.", file.path, human_time(file.age));
  // The frameworks' own locks stay open in their holder.
  const bool is_kept_open =
      start.frame_of(wait.waiting.main_segment()).role == Frame::Role::lock_wait;
  if (const std::string_view place = hiding_place(file, is_kept_open); !place.empty()) {
    return {"it waits for a lock file whose holder cannot be seen",
            format("{} Its folder may be shared, and the holder may be at work {}.", age, place),
            {.advice = "look for a job that uses the same folder, and let it finish. If there is "
                       "none, the file was left behind and can be removed.",
             .risk = "removing a lock that is in use can damage what it guards."}};
  }
  return {"it waits for a lock file that nobody is going to remove",
          age + " No process has a lock on it, and no compiler is running in its folder.",
          {.advice = "remove it. A build that is killed leaves its lock behind:",
           .commands = {"rm -d -- " + shell_word(file.path)},
           .risk = "a script that holds the lock without keeping it open may still be at work."}};
}

Findings find_stale_lock(const SampledStart& start) {
  Findings findings;
  for (const FileWait& wait : find_file_waits(start)) {
    if (!wait.is_stale) continue;
    const auto [title, evidence, fix] = judge(start, wait);
    findings.push_back(wait.waiting.finding(FindingId::stale_lock, Finding::Kind::avoidable, title,
                                            {evidence}, fix));
    findings.back().owner = wait.file->path;
    findings.back().is_owner_in_evidence = true;
  }
  return findings;
}

}  // namespace

const FindingType catalogue::stale_lock{
    .name = "stale-lock",
    .meaning =
        "The program hangs on a lock file that was left behind, or that a process outside the run "
        "holds.",
    .advice = "Let the holder finish. Remove the file only if the finding says that it has none.",
    .activity_rule = find_stale_lock};

}  // namespace jitprobe::analysis
