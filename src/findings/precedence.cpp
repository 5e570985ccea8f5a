#include "findings/precedence.h"

#include <set>

#include "findings/catalogue.h"
#include "findings/failures/failure.h"
#include "findings/sampled_start.h"

namespace jitprobe::analysis {
namespace {

Precedence precedence_of(const Finding& finding) { return type_of(finding.id).precedence; }

bool has_most_within(const Timeline& timeline, const Finding& part, const Finding& whole) {
  const IntervalSet claimed(whole.intervals);
  Nanos all{};
  Nanos covered{};
  for (const size_t index : part.spans) {
    const Span& span = timeline.spans[index];
    all += span.duration();
    covered += claimed.within({span.start, span.end});
  }
  return covered * 2 > all;
}

// The covering finding has the true size and fix, and the other stays only for JSON and gates.
void cover_yielding_findings(const Timeline& timeline, Findings& findings) {
  for (Finding& part : findings) {
    for (const Finding& whole : findings) {
      const bool replaces_fix = precedence_of(whole) == Precedence::covers_with_its_fix;
      if (precedence_of(part) != Precedence::yields || whole.is_implied ||
          (precedence_of(whole) != Precedence::covers && !replaces_fix) ||
          !has_most_within(timeline, part, whole) || std::exchange(part.is_implied, true))
        continue;
      // A finding that is a mere cost has no fix for this program.
      if (part.kind == Finding::Kind::cost || replaces_fix) part.fix = whole.fix;
      part.kind = Finding::Kind::recurring;
    }
  }
}

}  // namespace

Findings apply_span_rules(const Timeline& timeline) {
  Findings findings;
  for (const FindingId id : all_finding_ids()) {
    if (const auto rule = type_of(id).rule)
      std::ranges::move(rule(timeline), std::back_inserter(findings));
  }
  std::set<size_t> taken;
  for (const Finding& finding : findings) {
    if (precedence_of(finding) == Precedence::takes_alone)
      taken.insert(finding.spans.begin(), finding.spans.end());
  }
  for (Finding& finding : findings) {
    if (precedence_of(finding) != Precedence::takes_alone)
      std::erase_if(finding.spans, [&taken](size_t span) { return taken.contains(span); });
  }
  return findings;
}

void settle_failures(const Timeline& timeline, StartOutcome outcome, Findings& findings) {
  using enum Finding::Kind;
  const auto is_about_speed = [](const Finding& each) {
    return each.kind != failure && each.kind != mistake;
  };
  // The time of a wait that cannot end is no measure of anything.
  if (has_finding(findings, FindingId::deadlock)) std::erase_if(findings, is_about_speed);
  if (has_failed_over_other_things(timeline)) {
    for (Finding& finding : findings) {
      if (!is_listed(name_of(finding.id), "driver-failed stub-driver driver-too-old")) continue;
      finding.kind = mistake;
      finding.evidence += " The program went on, and its last error is about something else.";
      finding.next = NextStep{"mend that error. For what jitprobe sees of a failure",
                              "jitprobe explain failure"};
    }
  }
  const bool has_fallen_back = has_finding(findings, FindingId::cpu_fallback);
  const bool has_exact_cause = std::ranges::any_of(findings, [](const Finding& each) {
    return each.kind == failure && !each.is_implied && each.id != FindingId::known_failure;
  });
  if (has_exact_cause || outcome == StartOutcome::ready)
    std::erase_if(findings,
                  [](const Finding& each) { return each.id == FindingId::known_failure; });
  for (Finding& finding : findings) {
    // A wait that never ended may be why it failed.
    const bool is_wait = is_listed(name_of(finding.id), "stale-lock waiting-for-peer network-wait");
    const bool is_beside_the_point =
        is_about_speed(finding) && !is_wait && (has_fallen_back || outcome == StartOutcome::failed);
    finding.is_implied |= is_beside_the_point || (has_fallen_back && finding.kind == failure &&
                                                  finding.id != FindingId::cpu_fallback);
  }
}

void link_causes(Findings& findings, const std::vector<std::vector<Interval>>& times) {
  for (size_t index = 0; index < findings.size(); ++index) {
    Finding& effect = findings[index];
    const IntervalSet own(times[index]);
    const bool is_recurring = effect.kind == Finding::Kind::recurring;
    Nanos most = effect.total_time() / (is_recurring ? 10 : 2);
    for (size_t other = 0; other < findings.size(); ++other) {
      const Finding& cause = findings[other];
      if (cause.is_implied || (is_recurring ? cause.kind == Finding::Kind::recurring
                                            : type_of(cause.id).effect != effect.id))
        continue;
      Nanos shared{};
      for (const Interval interval : times[other]) shared += own.within(interval);
      if (shared <= most) continue;
      most = shared;
      effect.cause = cause.id;
    }
  }
}

void add_activity_findings(const Timeline& timeline, const Start& start, Findings& findings) {
  std::set<size_t> claimed;
  for (const Finding& finding : findings) {
    // A recurring finding only says that another's time will come back.
    if (precedence_of(finding) != Precedence::yields && finding.kind != Finding::Kind::recurring)
      claimed.insert(finding.spans.begin(), finding.spans.end());
  }
  const Segments path = clipped(timeline.path, timeline.start, start.end.time);
  SampledStart sampled{timeline, start, PathPart(timeline)};
  for (const Segment& segment : path) {
    if (!segment.span || !claimed.contains(*segment.span)) sampled.path.add(segment);
  }
  for (const FindingId id : all_finding_ids()) {
    const FindingType& type = type_of(id);
    if (type.activity_rule != nullptr && (timeline.is_sampled() || !type.needs_samples()))
      std::ranges::move(type.activity_rule(sampled), std::back_inserter(findings));
  }
  cover_yielding_findings(timeline, findings);
}

}  // namespace jitprobe::analysis
