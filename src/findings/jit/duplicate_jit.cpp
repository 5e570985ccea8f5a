#include "findings/jit/duplicate_jit.h"

#include <algorithm>
#include <utility>

#include "cuda/variables/names.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "support/views.h"
#include "timeline/runtime_compiles.h"

namespace jitprobe::analysis {
namespace {

// The name of a cache entry is a hash of input and target. Without one, the image's place serves.
std::string key_of(const Timeline& timeline, const Load& load) {
  for (const size_t index : load.jit_spans) {
    const Span& span = timeline.spans[index];
    if (is_cache_span(span.kind) && !span.record->file.empty())
      return std::string(base_name(span.record->file));
  }
  if (!load.in_file || load.gpus.empty()) return "";
  return format("{}@{}@{}", load.owner, timeline.spans[load.span].record->address,
                load.gpus.front()->capability);
}

std::string warm_command(const Compiled& compiled) {
  if (compiled.chosen_cache.empty()) return shell_command({"jitprobe", "warm", compiled.owner});
  return shell_command({"jitprobe", "warm", "--cache", compiled.chosen_cache, compiled.owner});
}

Findings find_duplicate_jit(const Timeline& timeline) {
  DuplicateCounter counter;
  counter.add(list_compiled(timeline));
  return counter.findings();
}

}  // namespace

std::vector<Compiled> list_compiled(const Timeline& timeline) {
  std::vector<Compiled> list;
  for (const Load& load : timeline.loads) {
    if (load.jit != Load::Jit::compiled ||
        !timeline.processes[load.process].settings.force_jit.empty())
      continue;
    Compiled compiled{
        key_of(timeline, load), std::string(load.owner), load.process, {}, load.in_file};
    const trace::Setting* setting = timeline.processes[load.process].setting;
    if (setting != nullptr && setting->cache_errno == 0 &&
        find_value(setting->variables, variable::cache_path))
      compiled.chosen_cache = setting->cache;
    for (const size_t index : load.jit_spans) compiled.time += timeline.spans[index].self;
    if (!compiled.key.empty()) list.push_back(std::move(compiled));
  }
  for (const RuntimeCompile& compile : find_runtime_compiles(timeline)) {
    if (!compile.missed_entry.empty())
      list.push_back({compile.missed_entry, compile.owner, compile.process, compile.time});
  }
  std::ranges::stable_sort(list, {}, &Compiled::process);
  return list;
}

void DuplicateCounter::add(const std::vector<Compiled>& compiles) {
  ++traces_;
  for (const Compiled& compiled : compiles) {
    Repeats& repeats = by_key_.try_emplace(compiled.key, Repeats{compiled}).first->second;
    const std::pair process(traces_, compiled.process);
    if (std::exchange(repeats.last_process, process) == process) continue;
    if (repeats.processes++ != 0) repeats.repeated += compiled.time;
  }
}

Findings DuplicateCounter::findings() const {
  std::map<std::string, std::vector<const Repeats*>> by_owner;
  for (const auto& [key, repeats] : by_key_) {
    if (repeats.processes > 1) by_owner[repeats.first.owner].push_back(&repeats);
  }
  Findings findings;
  for (const auto& [owner, group] : by_owner) {
    const Repeats& most = **std::ranges::max_element(group, {}, &Repeats::processes);
    Finding finding{.id = FindingId::duplicate_jit,
                    .kind = Finding::Kind::recurring,
                    .owner = owner.empty() ? std::string(unknown_owner) : owner};
    finding.cause = FindingId::jit;
    for (const Repeats* repeats : group) finding.time += repeats->repeated;
    finding.title = format("{} processes compiled the same code of {}", most.processes,
                           base_name(finding.owner));
    finding.evidence = format(
        "None found it in a cache, so each compiled {} for itself. All but the first compile took "
        "{} together.",
        counted(group.size(), "module"), human_time(finding.time));
    finding.fix =
        most.first.is_warmable
            ? Fix{"give them a cache that works, and fill it once on each machine before they "
                  "start:",
                  {warm_command(most.first)}}
            : Fix{"give them a cache that works, and run one process alone first to fill it."};
    findings.push_back(std::move(finding));
  }
  return findings;
}

const FindingType catalogue::duplicate_jit{
    .name = "duplicate-jit",
    .meaning =
        "Several processes or ranks compiled the same code, because none of them found it in a "
        "cache.",
    .advice = "Fill the cache once on each machine before they start, with jitprobe warm.",
    .rule = find_duplicate_jit};

}  // namespace jitprobe::analysis
