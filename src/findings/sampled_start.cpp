#include "findings/sampled_start.h"

#include "findings/advice/known_place.h"
#include "findings/catalogue.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {

void PathPart::add(const Segment& segment) {
  segments_.push_back(&segment);
  time_ += segment.duration();
}

PathPart PathPart::only(ActivityKind kind) const {
  return only([kind](const Segment& segment) { return segment.kind == kind; });
}

std::vector<PathPart> PathPart::by_line() const {
  return split_by([this](const Segment& segment) {
    const Frame& frame = timeline_->sampling.stacks[segment.where];
    return std::pair(frame.code, frame.line);
  });
}

std::vector<PathPart> PathPart::by_inside() const {
  return split_by([this](const Segment& segment) { return describe_inside(*timeline_, segment); });
}

const Segment& PathPart::main_segment() const {
  const PathPart line = by_line().at(0);
  return **std::ranges::max_element(line.segments_, {}, &Segment::duration);
}

std::string PathPart::where() const {
  return timeline_->sampling.stacks.place_of(main_segment().where);
}

std::string PathPart::inside() const {
  return describe_inside(*timeline_, *by_inside().at(0).segments_.front());
}

std::string PathPart::describe_lines() const {
  constexpr size_t most_named = 3;
  std::vector<std::string> lines;
  for (const PathPart& line : by_line()) {
    const std::string place = short_place(line.where());
    if (place.empty() || line.time() < time_ / 10 || lines.size() == most_named) continue;
    if (line.time() >= time_ / 10 * 9) return format("This happens at {}.", place);
    lines.push_back(format("{} ({})", place, human_time(line.time())));
  }
  return lines.empty() ? "" : format("Most of it is at {}.", listed(lines));
}

const Place* PathPart::place_of(const Segment& segment, FindingId id) const {
  return timeline_->sampling.stacks.advising_place(segment.frame, name_of(id));
}

const Place* PathPart::main_place(FindingId id) const {
  const auto place = [&](const Segment& segment) { return place_of(segment, id); };
  return place(*split_by(place).at(0).segments_.front());
}

// The step of a place with a role shows in the activity's own name.
std::string PathPart::describe_step(const Place* advising) const {
  const auto step_of = [&](const Segment& each) {
    return timeline_->sampling.stacks[each.frame].step;
  };
  const PathPart main_part = split_by(step_of).at(0);
  const Place* outer = step_of(*main_part.segments_.front());
  if (outer == nullptr || outer == advising || outer->role != Place::Role::none) return "";
  return format(
      "{} a part of {}.",
      main_part.time() >= time_ / 10 * 9 ? "It is" : human_time(main_part.time()) + " of it is",
      outer->step);
}

Finding PathPart::finding(FindingId id, Finding::Kind kind, std::string title,
                          std::vector<std::string> evidence, Fix fix, bool is_line_in_title) const {
  const Place* place = main_place(id);
  if (place != nullptr && !place->advice.evidence.empty())
    evidence.insert(evidence.begin(),
                    fill_template(place->advice.evidence, {{"function", inside()}}));
  std::erase(evidence, "");
  if (!is_line_in_title || by_line().front().time() < time_ / 10 * 9) {
    evidence.push_back(describe_lines());
  } else if (evidence.empty()) {
    evidence.emplace_back("The samples show that line running.");
  }
  evidence.push_back(describe_step(place));
  std::erase(evidence, "");
  Finding finding{.id = id,
                  .kind = kind,
                  .owner = where().empty() ? std::string(unknown_owner) : where(),
                  .title = std::move(title),
                  .evidence = join(evidence, " "),
                  .fix = std::move(fix),
                  .where = where()};
  for (const Segment* segment : segments_)
    finding.intervals.push_back({segment->start, segment->end});
  if (place != nullptr) take_advice(finding, *place);
  return finding;
}

bool SampledStart::matters(const PathPart& part) const {
  return part.time() >= threshold::slow_activity_in(total());
}

bool SampledStart::never_ended(const PathPart& part) const {
  return start.outcome != StartOutcome::ready && !part.segments().empty() &&
         start.end.time - part.segments().back()->end < threshold::cut_off_in(total());
}

Variables SampledStart::variables_of(const PathPart& part) const {
  // Only Python's are recorded, and a compiler that it starts has the same.
  const auto& processes = timeline.sampling.processes;
  auto process = processes.find(part.main_segment().pid);
  for (size_t steps = 0; process != processes.end() && steps < processes.size(); ++steps) {
    if (!process->second->python.empty()) return process->second->variables;
    process = processes.find(process->second->parent);
  }
  return {};
}

}  // namespace jitprobe::analysis
