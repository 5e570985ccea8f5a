#include "timeline/coverage.h"

#include <algorithm>
#include <set>

#include "cuda/image/vendor.h"
#include "support/text.h"
#include "support/views.h"
#include "timeline/unfollowed_processes.h"

namespace jitprobe::analysis {
namespace {

bool loader_is_live(const Process& process) {
  return process.loader.present && process.loader.blind_reason.empty();
}

bool cupti_saw_all(const Process& process) {
  return process.cupti.saw_calls && process.cupti.blind_reason.empty();
}

// The trial that found a hook not to hold on this process's driver, or could not be made.
const trace::HookTrial* find_doubtful_trial(const Timeline& timeline, const Process& process) {
  if (process.setting == nullptr || cupti_saw_all(process)) return nullptr;
  const auto found = std::ranges::find_if(timeline.hook_trials, [&](const trace::HookTrial* trial) {
    return trial->driver == process.setting->driver && !(trial->sees_compiles && trial->sees_cache);
  });
  return found == timeline.hook_trials.end() ? nullptr : *found;
}

bool is_watched(const Timeline& timeline, const Process& process) {
  const trace::HookTrial* trial = find_doubtful_trial(timeline, process);
  return cupti_saw_all(process) ||
         (process.loader.saw_calls && (trial == nullptr || !trial->problem.empty()));
}

// The reason for which jitprobe could not install a source at all.
Text reason_not_installed(const Timeline& timeline, trace::Source source) {
  for (const auto* blind : timeline.trace->all<trace::Blind>()) {
    if (blind->pid == 0 && blind->source == source) return blind->reason;
  }
  return {};
}

bool was_entered(const Timeline& timeline) {
  return timeline.container_view != nullptr || timeline.container->engine == trace::kubernetes;
}

const Span* find_driver_load(const Timeline& timeline) {
  const auto found = std::ranges::find_if(timeline.spans, [](const Span& span) {
    return span.kind == SpanKind::library_map && image::is_libcuda(span.record->file);
  });
  return found == timeline.spans.end() ? nullptr : &*found;
}

std::string why_cupti_is_blind(const Timeline& timeline, const Process& process) {
  for (const Text reason :
       {reason_not_installed(timeline, trace::Source::cupti), process.cupti.blind_reason}) {
    if (!reason.empty()) return std::string(reason);
  }
  if (!process.cupti.present) return "it was not attached";
  return "it stayed silent, as it does under a debugger and when cuInit fails";
}

std::string describe_trial(const trace::HookTrial& trial) {
  if (!trial.problem.empty()) {
    return format(
        "Whether the loader source sees the JIT of {} could not be checked: {}. --source both adds "
        "CUPTI's account.",
        trial.driver, trial.problem);
  }
  return format(
      "The loader source cannot see {} with {}, so that time may be missing or in another row. Run "
      "it again with --source both.",
      trial.sees_compiles ? "the cache"
      : trial.sees_cache  ? "compiles"
                          : "compiles or the cache",
      trial.driver);
}

void add_disagreements(const Timeline& timeline, std::set<std::string>& notes) {
  const auto phrase = [](Load::Jit jit) {
    return jit == Load::Jit::compiled ? "a compile"
           : jit == Load::Jit::cached ? "a cache hit"
                                      : "no JIT";
  };
  const auto add = [&notes](Text subject, std::string_view loaders, std::string_view cuptis) {
    notes.insert(format(
        "The sources disagree on {}: the loader saw {}, and CUPTI {}. The report follows CUPTI.",
        subject.empty() ? "an unknown image" : subject, loaders, cuptis));
  };
  for (const Load& load : timeline.loads) {
    if (load.overruled_jit)
      add(base_name(load.owner), phrase(*load.overruled_jit), phrase(load.jit));
  }
  for (const Span& span : timeline.spans) {
    if (span.overruled_result)
      add(span.record->call, format("result {}", *span.overruled_result),
          format("result {}", span.outcome.result));
  }
}

std::string describe_clues(const Timeline& timeline, Text name, const trace::Clues& clues) {
  return format(
      "Only clues show the JIT of {}: it {}, and its cache gained {}.{}{}", name,
      clues.compiler == nullptr
          ? "was not seen to load the driver's compiler"
          : format("loaded {} after {}", base_name(clues.compiler->file),
                   human_time(std::max(Nanos{}, clues.compiler->time - timeline.start))),
      counted(clues.gains.size(), "entry", "entries"),
      clues.compiler == nullptr ? "" : " A compile's time may include other work that it did then.",
      clues.setting->is_assumed ? " Its variables are taken to be those that the command was given."
                                : "");
}

void add_gaps_in_calls(const Timeline& timeline, const Process& process, bool has_unseen_jit,
                       std::set<std::string>& notes) {
  const Text name = base_name(process.executable);
  for (const Text call : process.unknown_calls) {
    notes.insert(
        format("This driver has a newer {} than jitprobe knows, which was not timed.", call));
  }
  if (!process.uses_cuda() || cupti_saw_all(process)) return;
  if (process.loader.saw_calls) {
    if (const trace::HookTrial* trial = find_doubtful_trial(timeline, process)) {
      notes.insert(describe_trial(*trial));
    } else if (has_unseen_jit) {
      notes.insert("The driver's use of its cache was not seen, and counts as loading GPU code.");
    }
    if (timeline.trace->header.sources == trace::SourceChoice::both) {
      notes.insert(format("CUPTI {} {}: {}.",
                          process.cupti.saw_calls ? "stopped recording" : "did not record", name,
                          why_cupti_is_blind(timeline, process)));
    }
  } else if (process.cupti.saw_calls) {
    notes.insert(format("The later driver calls of {} were not seen: {}.", name,
                        process.cupti.blind_reason));
  } else {
    notes.insert(format("No driver call of {} was seen after cuInit. CUPTI: {}.", name,
                        why_cupti_is_blind(timeline, process)));
    if (process.clues) notes.insert(describe_clues(timeline, name, *process.clues));
  }
}

std::optional<std::string> describe_absent_cuda(const Timeline& timeline) {
  if (const Span* driver = find_driver_load(timeline))
    return format("{} was loaded, but the program never started CUDA.", driver->record->file);
  if (std::ranges::count(timeline.spans, SpanKind::driver_search, &Span::kind) != 0) {
    return "The program looked for libcuda and found none: no NVIDIA driver is on the library "
           "path.";
  }
  return std::nullopt;
}

// The driver itself loads the CUPTI source, wherever the variable that names it is set.
bool would_have_seen_cuda(const Timeline& timeline) {
  const trace::SourceChoice sources = timeline.trace->header.sources;
  const bool has_cupti = reason_not_installed(timeline, trace::Source::cupti).empty();
  if (sources == trace::SourceChoice::cupti) return has_cupti;
  return !timeline.processes.empty() && ((has_cupti && sources != trace::SourceChoice::loader) ||
                                         std::ranges::all_of(timeline.processes, loader_is_live));
}

}  // namespace

JitStatus find_jit_status(const Timeline& timeline) {
  const auto& processes = timeline.processes;
  if (std::ranges::any_of(timeline.loads, [](const Load& load) {
        return load.jit != Load::Jit::none || !load.jit_spans.empty();
      })) {
    return JitStatus::seen;
  }
  if (!find_gaps(timeline).empty()) return JitStatus::unknown;
  return std::ranges::any_of(processes, &Process::uses_cuda) ? JitStatus::none : JitStatus::no_cuda;
}

std::vector<Gap> find_gaps(const Timeline& timeline) {
  std::vector<Gap> gaps;
  for (std::string& damage : describe_damage(timeline)) {
    gaps.push_back({std::move(damage),
                    "record it again, with TMPDIR on a disk that has room, and let jitprobe end"});
  }
  const auto names = [](const std::set<std::string>& set) {
    return listed({set.begin(), set.end()});
  };
  if (const auto unrecorded = find_unrecorded(timeline); !unrecorded.empty()) {
    gaps.push_back({format("{} loaded the driver and recorded nothing, as happens after env -i or "
                           "with a private /tmp.",
                           names(unrecorded)),
                    "put jitprobe directly before that program, behind whatever launches it"});
  }
  if (const auto left = find_left_running(timeline); !left.empty()) {
    gaps.push_back({format("The command ended and left {} running, which was not followed further.",
                           names(left)),
                    "keep that program in the foreground, or put jitprobe directly before it"});
  }
  if (const trace::Container* container = timeline.container;
      container != nullptr && !container->problem.empty()) {
    gaps.push_back({format("The start inside the container was not seen: {}.", container->problem),
                    std::string(container->remedy)});
  } else if (const auto launchers = find_remote_launchers(timeline); !launchers.empty()) {
    gaps.push_back({format("No CUDA call was seen, but what {} starts is out of the probe's reach.",
                           names(launchers)),
                    "put jitprobe directly before the program, where that runs"});
  }
  if (timeline.close != nullptr && timeline.close->has_unread_files) {
    gaps.push_back(
        {"After the run, a file or the driver did not answer, so the owners of code and "
         "the state of caches may be missing.",
         "look for a mount or a GPU that hangs"});
  }
  std::set<std::string> unwatched;
  for (const Process& process : timeline.processes) {
    if (!process.unknown_calls.empty() || (process.uses_cuda() && !is_watched(timeline, process)))
      unwatched.emplace(base_name(process.executable));
  }
  const char* add_cupti =
      timeline.trace->header.is_from_windows()
          ? "record it with CUPTI and no debugger; the notes say what stood in the way"
          : "record it with --source both and no debugger; the notes say what stood in the way";
  if (!unwatched.empty()) {
    gaps.push_back(
        {format("Not all that the driver did for {} was seen.", names(unwatched)), add_cupti});
  }
  if (std::ranges::any_of(timeline.processes, &Process::is_debuggers_helper) &&
      std::ranges::none_of(timeline.processes, &Process::uses_cuda)) {
    gaps.push_back({"Under cuda-gdb, the driver does not load the CUPTI source into the program.",
                    "record it with the loader source, which is the default"});
  }
  const bool has_begun = timeline.container == nullptr || was_entered(timeline);
  if (gaps.empty() && has_begun && std::ranges::none_of(timeline.processes, &Process::uses_cuda) &&
      !would_have_seen_cuda(timeline)) {
    gaps.push_back({"No CUDA call was seen, but the probe was not in every process.", add_cupti});
  }
  return gaps;
}

std::set<trace::Source> sources_of(const Process& process) {
  std::set<trace::Source> sources;
  if (loader_is_live(process)) sources.insert(trace::Source::loader);
  if (process.cupti.saw_calls) sources.insert(trace::Source::cupti);
  return sources;
}

std::set<trace::Source> sources_of(const Timeline& timeline) {
  const bool any_cuda = std::ranges::any_of(timeline.processes, &Process::uses_cuda);
  std::set<trace::Source> sources;
  for (const Process& process : timeline.processes) {
    if (process.uses_cuda() || !any_cuda) sources.merge(sources_of(process));
  }
  return sources;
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

std::vector<std::string> describe_blind_spots(const Timeline& timeline,
                                              bool is_absent_cuda_explained) {
  if (timeline.container != nullptr && !was_entered(timeline)) return {};
  std::set<std::string> notes;
  if (std::ranges::none_of(timeline.processes,
                           [](const Process& process) { return process.loader.present; })) {
    const Text reason = reason_not_installed(timeline, trace::Source::loader);
    notes.insert(
        timeline.trace->header.is_from_windows()
            ? "On Windows, the time of DLL loads, imports and run-time compilers is not seen, and "
              "counts as the program's own."
        : timeline.trace->header.sources == trace::SourceChoice::cupti
            ? "CUPTI alone sees no library loads, imports or run-time compilers, so they count as "
              "the program's own time."
            : format("Library loads were not seen: {}.",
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
    add_gaps_in_calls(timeline, process, has_unseen_jit[index], notes);
  }
  add_disagreements(timeline, notes);
  if (const Text reason = reason_not_installed(timeline, trace::Source::cupti);
      timeline.trace->header.sources == trace::SourceChoice::cupti && !reason.empty())
    notes.insert(format("CUPTI could not be used: {}.", reason));
  if (!is_absent_cuda_explained && std::ranges::none_of(timeline.processes, &Process::uses_cuda)) {
    if (const auto note = describe_absent_cuda(timeline)) notes.insert(*note);
  }
  return {notes.begin(), notes.end()};
}

}  // namespace jitprobe::analysis
