// What the rules about activities work on: the critical path up to the end of start-up.
#pragma once

#include <functional>

#include "findings/finding.h"
#include "findings/outcome.h"
#include "timeline/activities/totals.h"

namespace jitprobe::analysis {

// Whether a finding's evidence is to name its lines.
enum class Lines : uint8_t { added, in_title, left_out };

// Some of the path's segments.
class PathPart {
 public:
  explicit PathPart(const Timeline& timeline) : timeline_(&timeline) {}

  void add(const Segment& segment);

  template <class Predicate>
  PathPart only(Predicate is_wanted) const {
    PathPart part(*timeline_);
    for (const Segment* segment : segments_) {
      if (std::invoke(is_wanted, *segment)) part.add(*segment);
    }
    return part;
  }

  PathPart only(ActivityKind kind) const;

  // The groups whose segments have the same key, the longest first.
  template <class KeyOf>
  std::vector<PathPart> split_by(KeyOf key_of) const {
    std::map<std::decay_t<std::invoke_result_t<KeyOf, const Segment&>>, size_t> places;
    std::vector<PathPart> groups;
    for (const Segment* segment : segments_) {
      const auto [place, is_new] = places.try_emplace(std::invoke(key_of, *segment), groups.size());
      if (is_new) groups.emplace_back(*timeline_);
      groups[place->second].add(*segment);
    }
    std::ranges::stable_sort(groups, std::greater{}, &PathPart::time);
    return groups;
  }

  std::vector<PathPart> by_line() const;
  std::vector<PathPart> by_inside() const;

  Nanos time() const { return time_; }
  const std::vector<const Segment*>& segments() const { return segments_; }

  // These three are of the part that took longest. There must be a segment.
  const Segment& main_segment() const;
  std::string where() const;
  std::string inside() const;

  // "It is at a.py:3.", or "Most of it is at a.py:3 (1.2 s) and b.py:9 (0.4 s)." Empty if unknown.
  std::string describe_lines() const;

  // "Of the 5 s of compiling, 3 s went to tracing and 2 s to compilers." Empty if no stage is
  // known.
  std::string describe_stages() const;

  // Whether the user can edit the line that took longest.
  bool has_own_line() const;

  // The known place that advises this finding on a segment, or on the longest part of these. Null
  // if there is none.
  const Place* place_of(const Segment& segment, FindingId id) const;
  const Place* main_place(FindingId id) const;

  // One that claims this time, at this line. Its owner is the line unless the caller names another.
  // A known place has the last word on its title and fix.
  Finding finding(FindingId id, Finding::Kind kind, std::string title,
                  std::vector<std::string> evidence, Fix fix, Lines lines = Lines::added) const;

 private:
  std::string describe_step(const Place* advising) const;

  const Timeline* timeline_;
  std::vector<const Segment*> segments_;
  Nanos time_{};
};

struct SampledStart {
  const Timeline& timeline;
  Start start;
  PathPart path;  // Without the time that a finding about a span has claimed.

  // However long a container took to come, that makes nothing in the program matter less.
  Nanos total() const { return std::max(start.end.time - timeline.program_start, Nanos{}); }
  const Frame& frame_of(const Segment& segment) const {
    return timeline.sampling.stacks[segment.frame];
  }

  // Whether it is long enough for a finding.
  bool matters(const PathPart& part) const;

  // Whether the program was still doing that when it was stopped or failed.
  bool never_ended(const PathPart& part) const;

  // Of the process that this part's time went to.
  Variables variables_of(const PathPart& part) const;

  // All that a framework spent on compiling and tuning.
  PathPart work_of(const Framework& framework) const;
};

}  // namespace jitprobe::analysis
