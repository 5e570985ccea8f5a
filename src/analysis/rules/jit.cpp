#include "analysis/advice.h"
#include "analysis/rules/load_groups.h"
#include "analysis/rules/rules.h"
#include "image/names.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

using Jit = Load::Jit;

bool has_machine_code(const Load& load) { return load.verdict && load.gpus_lacking.empty(); }

bool is_forced(const Timeline& timeline, const Load& load) {
  return !timeline.processes[load.process].settings.force_jit.empty();
}

bool is_compiling(const Timeline& timeline, const Load& load) {
  return timeline.works[load.work].unfinished;
}

// "compiled 3 kernels (a.cu), and read 1 module from its cache".
std::string describe_jit(const Timeline& timeline, const LoadGroup& group) {
  std::map<Text, LoadGroup> by_phrase;
  for (const Load* load : group) {
    Text phrase = "read {} from its cache";
    if (load->jit == Jit::compiled)
      phrase = is_compiling(timeline, *load) ? "was still compiling {}" : "compiled {}";
    if (load->jit == Jit::unseen)
      phrase = "needed JIT code for {}; no compile was seen, which points to its cache";
    by_phrase[phrase].push_back(load);
  }
  std::vector<std::string> parts;
  parts.reserve(by_phrase.size());
  for (const auto& [phrase, loads] : by_phrase)
    parts.push_back(format(fmt::runtime(phrase), describe_code(timeline, loads)));
  return join(parts, ", and ");
}

// Where the image is unknown, the files that it may be in are still worth knowing.
void name_candidates(const Timeline& timeline, const Load& load, Finding& finding) {
  std::vector<std::string> files;
  for (const auto* found : timeline.trace->all<trace::FoundImage>()) {
    if (found->pid == timeline.processes[load.process].pid && found->cache_entry.empty())
      files.emplace_back(found->file);
  }
  if (files.empty()) return;
  finding.evidence += format(" Of the files that it loaded, {} would need JIT.", listed(files));
  files.insert(files.begin(), {"jitprobe", "inspect"});
  finding.fix = {
      "record it again with the cache on and the loader source, which name the file. "
      "This gives the fix for each of them:",
      {shell_command(files)}};
}

Finding jit_finding(const Timeline& timeline, const LoadGroup& group) {
  const Load& load = *group.front();
  Finding finding{.id = "jit",
                  .owner = owner_or_unknown(load),
                  .fix = advise_rebuild(load),
                  .works = jit_work_of(group)};
  if (load.gpus_lacking.empty()) {
    finding.title = format("the driver needed its JIT compiler for {}", subject_of(load));
    finding.evidence =
        format("It {}. Why is unknown: {}.", describe_jit(timeline, group),
               load.entries.empty() ? "the image could not be read"
                                    : "the image holds " + image::describe_entries(load.entries));
    if (load.owner.empty()) name_candidates(timeline, load, finding);
  } else {
    finding.title =
        format("{} has no machine code for {}", subject_of(load), gpu_names(load.gpus_lacking));
    finding.evidence = format("It holds {}, so the driver {}.",
                              image::describe_entries(load.entries), describe_jit(timeline, group));
  }
  for (const Load* each : group) {
    if (each->jit == Jit::unseen) finding.works.push_back(each->work);
    finding.is_eased_by_cache |= each->jit != Jit::compiled;
  }
  if (finding.is_eased_by_cache) {
    finding.evidence +=
        " With an empty cache, as in a new container, it is compiled again; jitprobe compare "
        "measures that start.";
  }
  finding.observed = std::ranges::any_of(group, [&](const Load* each) {
    return each->jit != Jit::unseen && !is_compiling(timeline, *each) &&
           !timeline.works[each->work].has_guessed_image;
  });
  return finding;
}

Finding forced_jit_finding(const Timeline& timeline, const LoadGroup& group) {
  const Load& load = *group.front();
  const Process& process = timeline.processes[load.process];
  const bool overrides =
      std::ranges::any_of(group, [](const Load* each) { return has_machine_code(*each); });
  return {.id = "forced-jit",
          .kind = overrides ? Finding::Kind::avoidable : Finding::Kind::recurring,
          .owner = owner_or_unknown(load),
          .title = format("{} makes every start compile {}", process.settings.force_jit,
                          subject_of(load)),
          .evidence = format("The process saw {}, so the driver ignored {}its cache, and {}.",
                             assignment_seen(process, process.settings.force_jit),
                             overrides ? "the machine code that is there and " : "",
                             describe_jit(timeline, group)),
          .fix = advise_unset(process.settings.force_jit),
          .works = jit_work_of(group)};
}

}  // namespace

Findings find_jit(const Timeline& timeline) {
  const auto needs_jit = [&](const Load& load) {
    // Under forced JIT, only an image known to lack machine code would be compiled anyway.
    return load.jit != Jit::none && (!is_forced(timeline, load) || !load.gpus_lacking.empty());
  };
  Findings findings;
  for (const auto& [owner, group] : group_by_owner(timeline, needs_jit))
    findings.push_back(jit_finding(timeline, group));
  return findings;
}

Findings find_forced_jit(const Timeline& timeline) {
  const auto was_forced = [&](const Load& load) {
    return load.jit == Jit::compiled && is_forced(timeline, load);
  };
  Findings findings;
  for (const auto& [owner, group] : group_by_owner(timeline, was_forced))
    findings.push_back(forced_jit_finding(timeline, group));
  return findings;
}

}  // namespace jitprobe::analysis
