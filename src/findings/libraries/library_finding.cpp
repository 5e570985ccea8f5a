#include "findings/libraries/library_finding.h"

#include "findings/failures/cpu_fallback.h"
#include "findings/failures/failure.h"
#include "support/text.h"

namespace jitprobe::analysis {

Finding library_finding(const trace::LibraryFault& fault) {
  const bool is_missing = fault.file.empty() && fault.symbol.empty();
  Finding finding = is_missing ? missing_library_finding(fault) : wrong_library_finding(fault);
  const auto sets_path = [](Text line) { return line.starts_with("export LD_LIBRARY_PATH="); };
  if (fault.is_path_set_by_run && std::ranges::any_of(finding.fix.commands, sets_path))
    finding.fix.advice.insert(
        0, "your command or its script sets LD_LIBRARY_PATH itself, so do this after that line: ");
  return finding;
}

const trace::LibraryFault* choose_fault(
    const Timeline& timeline, const std::function<bool(const trace::LibraryFault&)>& is_wanted) {
  const trace::LibraryFault* chosen = nullptr;
  const auto rank_of = [](const trace::LibraryFault& fault) {
    // Of the names that cuDNN tries, the one with only its major version is the library's own.
    const bool is_soname = std::ranges::count(base_name(fault.library), '.') == 2;
    return std::tuple(fault.is_fatal, !fault.root.empty(), !fault.file.empty(),
                      !fault.fitting.empty(), base_name(fault.fitting) == fault.library, is_soname,
                      fault.time);
  };
  for (const auto* fault : timeline.trace->all<trace::LibraryFault>()) {
    if (is_wanted(*fault) && (chosen == nullptr || rank_of(*fault) > rank_of(*chosen)))
      chosen = fault;
  }
  return chosen;
}

Findings find_library_findings(const Timeline& timeline, FindingId id) {
  if (timeline.trace->all<trace::LibraryFault>().empty()) return {};
  const std::vector<const Process*> chain = find_failed_processes(timeline);
  const trace::LibraryFault* fault = choose_fault(timeline, [&](const trace::LibraryFault& each) {
    return (each.is_fatal || each.is_named || each.is_last_act) &&
           std::ranges::count(chain, each.pid, &Process::pid) != 0;
  });
  const bool is_cause = fault != nullptr;
  const bool has_fallen_back = !is_cause && has_fallen_back_to_cpu(timeline);
  if (has_fallen_back) fault = choose_fault(timeline, &trace::LibraryFault::is_back_end);
  const bool is_implied = has_fallen_back && fault != nullptr;
  if (fault == nullptr) fault = choose_fault(timeline, &trace::LibraryFault::is_fatal);
  if (fault == nullptr) return {};
  Finding finding = library_finding(*fault);
  if (finding.id != id) return {};
  finding.is_implied = is_implied;
  finding.observed = !is_cause || fault->is_fatal || fault->is_named;
  if (!is_cause && !is_implied) {
    finding.kind = Finding::Kind::mistake;
    finding.evidence += format(" That ended only the child {}.", base_name(fault->root));
  }
  return {finding};
}

}  // namespace jitprobe::analysis
