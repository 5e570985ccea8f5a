#include "analysis/coverage.h"

#include <algorithm>
#include <set>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::analysis {
namespace {

bool loader_is_live(const Process& process) {
  return process.loader.present && process.loader.blind_reason.empty();
}

bool is_watched(const Process& process) {
  return process.loader.saw_calls || process.cupti.saw_calls;
}

// The reason for which jitprobe could not install a source at all.
Text reason_not_installed(const Timeline& timeline, trace::Source source) {
  for (const auto* blind : timeline.trace->all<trace::Blind>()) {
    if (blind->pid == 0 && blind->source == source) return blind->reason;
  }
  return {};
}

const Work* find_driver_load(const Timeline& timeline) {
  const auto found = std::ranges::find_if(timeline.works, [](const Work& work) {
    return work.activity == Activity::library_map &&
           base_name(work.span->file).starts_with("libcuda.so");
  });
  return found == timeline.works.end() ? nullptr : &*found;
}

std::string why_cupti_is_blind(const Timeline& timeline, const Process& process) {
  for (const Text reason :
       {reason_not_installed(timeline, trace::Source::cupti), process.cupti.blind_reason}) {
    if (!reason.empty()) return std::string(reason);
  }
  return process.cupti.present ? "it stayed silent, as it does under a debugger"
                               : "it was not attached";
}

std::optional<std::string> describe_absent_cuda(const Timeline& timeline) {
  if (const Work* driver = find_driver_load(timeline)) {
    return format(
        "{} was loaded, but no call to cuInit was seen. The CUDA runtime gives up before "
        "that call if the driver is a stub or too old for it.",
        driver->span->file);
  }
  if (std::ranges::count(timeline.works, Activity::driver_search, &Work::activity) != 0) {
    return "The program looked for libcuda and found none: no NVIDIA driver is on the library "
           "path.";
  }
  return std::nullopt;
}

}  // namespace

JitStatus find_jit_status(const Timeline& timeline) {
  const auto& processes = timeline.processes;
  if (std::ranges::any_of(timeline.loads, [](const Load& load) {
        return load.jit != Load::Jit::none || !load.jit_work.empty();
      })) {
    return JitStatus::seen;
  }
  if (!describe_damage(timeline).empty()) return JitStatus::unknown;
  if (std::ranges::none_of(processes, &Process::uses_cuda)) {
    // The driver itself loads the CUPTI source. Without that, the loader source misses -fno-plt
    // calls.
    const bool would_have_seen =
        reason_not_installed(timeline, trace::Source::cupti).empty() ||
        (std::ranges::all_of(processes, loader_is_live) && find_driver_load(timeline) == nullptr);
    return !processes.empty() && would_have_seen ? JitStatus::no_cuda : JitStatus::unknown;
  }
  const bool all_watched = std::ranges::all_of(processes, [](const Process& process) {
    return !process.uses_cuda() || is_watched(process);
  });
  return all_watched ? JitStatus::none : JitStatus::unknown;
}

std::vector<std::string> describe_damage(const Timeline& timeline) {
  const trace::Trace& trace = *timeline.trace;
  std::vector<std::string> damage;
  if (timeline.close == nullptr) {
    damage.emplace_back("The trace was cut off: it lacks its closing record.");
  } else if (timeline.close->records_lost) {
    damage.emplace_back(
        "Records were lost: the probe had no disk space or descriptor for them, or they were past "
        "a size limit.");
  }
  if (trace.damaged_lines != 0) {
    damage.push_back(format("{} of the trace could not be read, the first at line {}.",
                            counted(trace.damaged_lines, "line"), trace.first_damaged_line));
  }
  return damage;
}

std::vector<std::string> describe_blind_spots(const Timeline& timeline) {
  std::set<std::string> notes;
  if (std::ranges::none_of(timeline.processes,
                           [](const Process& process) { return process.loader.present; })) {
    const Text reason = reason_not_installed(timeline, trace::Source::loader);
    notes.insert(format("Library loads were not seen: {}.",
                        reason.empty()
                            ? "the probe did not start, as in a static, setuid or non-glibc program"
                            : reason));
  }
  std::vector<bool> has_unseen_jit(timeline.processes.size());
  for (const Load& load : timeline.loads) {
    if (load.jit == Load::Jit::unseen) has_unseen_jit[load.process] = true;
  }
  for (size_t index = 0; index < timeline.processes.size(); ++index) {
    const Process& process = timeline.processes[index];

    const Text name = base_name(process.executable);
    if (!process.loader.blind_reason.empty()) {
      notes.insert(format("The library loads of {} and its children were not seen: {}.", name,
                          process.loader.blind_reason));
    }
    if (!process.nvtx.blind_reason.empty())
      notes.insert(
          format("Some NVTX ranges of {} were not recorded: {}.", name, process.nvtx.blind_reason));
    if (!process.uses_cuda() || process.cupti.saw_calls) continue;
    if (!is_watched(process)) {
      notes.insert(format("No driver call of {} was seen after cuInit. CUPTI: {}.", name,
                          why_cupti_is_blind(timeline, process)));
    } else if (has_unseen_jit[index]) {
      notes.insert("The driver's use of its cache was not seen, and counts as module load.");
    }
  }
  if (std::ranges::none_of(timeline.processes, &Process::uses_cuda)) {
    if (const auto note = describe_absent_cuda(timeline)) notes.insert(*note);
  }
  return {notes.begin(), notes.end()};
}

}  // namespace jitprobe::analysis
