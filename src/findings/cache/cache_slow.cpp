// What is wrong with where a working cache lies.
#include <algorithm>

#include "findings/advice/settings.h"
#include "findings/rules.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

struct CacheWork {
  std::vector<size_t> all;
  std::vector<size_t> waits;
  std::vector<size_t> compiles;
  Nanos time{};
  Nanos waited{};
  size_t given_up = 0;
};

CacheWork work_with(const Timeline& timeline, Text folder) {
  CacheWork found;
  for (size_t index = 0; index < timeline.works.size(); ++index) {
    const Work& work = timeline.works[index];
    const Process& process = timeline.processes[work.process];
    if (!is_jit_work(work.activity) || process.setting == nullptr ||
        process.setting->cache != folder)
      continue;
    if (work.activity == Activity::jit_compile) {
      if (process.settings.force_jit.empty()) found.compiles.push_back(index);
      continue;
    }
    found.all.push_back(index);
    found.time += work.self;
    if (work.activity != Activity::cache_wait) continue;
    found.waits.push_back(index);
    found.waited += work.self;
    found.given_up += work.outcome.result != 0 ? 1 : 0;
  }
  return found;
}

std::optional<Finding> find_slow(const trace::CacheState& state, const CacheWork& work) {
  Finding finding{.id = "cache-slow", .owner = std::string(state.path)};
  if (work.waited >= threshold::slow_cache) {
    finding.title = "another process holds the cache's lock";
    finding.evidence = format("The driver waited {} for the lock on {}/index.",
                              human_time(work.waited), state.path);
    if (work.given_up != 0)
      finding.evidence += format(" It gave up {}, and then went on without the cache.",
                                 counted(work.given_up, "time"));
    finding.fix = {
        "end a process that hangs with the lock, or share the cache among fewer. This lists who "
        "has it open:",
        {"fuser -v " + shell_word(format("{}/index", state.path))}};
    finding.works = work.waits;
  } else if (!state.network_file_system.empty() && work.time >= threshold::slow_cache) {
    finding.title = "the cache lies on a network file system";
    finding.evidence = format("{} is on {}, and the driver spent {} with it.", state.path,
                              state.network_file_system, human_time(work.time));
    finding.fix = advise_other_cache();
    finding.fix.advice = "keep it on a local disk (each machine then has to fill its own):";
    finding.works = work.all;
  } else {
    return std::nullopt;
  }
  return finding;
}

std::optional<Finding> find_ephemeral(const trace::CacheState& state, const CacheWork& work) {
  if (state.ephemeral_storage.empty() || state.new_entries == 0 || work.compiles.empty())
    return std::nullopt;
  Finding finding = ephemeral_cache_finding(state.path, state.ephemeral_storage);
  finding.works = work.compiles;
  return finding;
}

}  // namespace

Findings find_bad_cache_place(const Timeline& timeline) {
  Findings findings;
  for (const auto& [folder, state] : timeline.cache_states) {
    const CacheWork work = work_with(timeline, folder);
    for (const auto find : {find_slow, find_ephemeral}) {
      if (auto finding = find(*state, work)) findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace jitprobe::analysis
