#include "findings/sampled_start.h"

#include "findings/advice/known_place.h"
#include "findings/catalogue.h"
#include "support/python_package.h"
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
  Nanos named{};
  for (const PathPart& line : by_line()) {
    const std::string place = short_place(line.where());
    if (place.empty() || line.time() < time_ / 10 || lines.size() == most_named) continue;
    if (line.time() >= time_ / 10 * 9) return format("This happens at {}.", place);
    lines.push_back(format("{} ({})", place, human_time(line.time())));
    named += line.time();
  }
  if (lines.empty()) return "";
  return format("{} of it is at {}.", named * 2 > time_ ? "Most" : "Some", listed(lines));
}

const Place* PathPart::place_of(const Segment& segment, FindingId id) const {
  return advising_place(*timeline_, segment, id);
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

std::string PathPart::describe_stages() const {
  std::vector<std::string> parts;
  const std::vector<PathPart> by_stage = split_by(&Segment::stage);
  for (const PathPart& part : by_stage) {
    if (part.time() >= time_ / 20)
      parts.push_back(format("{} to {}", human_time(part.time()),
                             names_of(part.segments_.front()->stage).label));
  }
  if (parts.empty() || (parts.size() == 1 && by_stage[0].segments_[0]->stage == Stage::none))
    return "";
  // The report has a bar for each of the two.
  const bool has_tuning = only(ActivityKind::autotune).time() > Nanos{};
  return format("Of the {} of compiling{}, {}.", human_time(time_),
                has_tuning ? " and autotuning" : "",
                listed(parts).insert(parts[0].find(" to "), " went"));
}

bool PathPart::has_own_line() const {
  return timeline_->sampling.stacks[main_segment().where].own != 0;
}

Finding PathPart::finding(FindingId id, Finding::Kind kind, std::string title,
                          std::vector<std::string> evidence, Fix fix, Lines lines) const {
  const Place* place = main_place(id);
  if (place != nullptr && !place->advice.evidence.empty())
    evidence.insert(evidence.begin(),
                    fill_template(place->advice.evidence, {{"function", inside()}}));
  std::erase(evidence, "");
  if (lines == Lines::added ||
      (lines == Lines::in_title && by_line().front().time() < time_ / 10 * 9)) {
    evidence.push_back(describe_lines());
  } else if (evidence.empty()) {
    evidence.emplace_back("The samples show that code running.");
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
  // The whole path of a package's file is of no use to someone who will not edit it.
  finding.is_owner_in_evidence = !python_package_of(finding.owner).empty();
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
  return timeline.sampling.variables_of(part.main_segment().pid);
}

PathPart SampledStart::work_of(const Framework& framework) const {
  return path.only([&](const Segment& segment) { return segment.framework == &framework; });
}

}  // namespace jitprobe::analysis
