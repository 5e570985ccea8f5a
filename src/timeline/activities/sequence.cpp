#include "timeline/activities/sequence.h"

#include <list>

#include "support/symbol_names.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

// Names the step of each segment.
class StepNamer {
 public:
  StepNamer(const Timeline& timeline, const Segments& path) : stacks_(timeline.sampling.stacks) {
    for (const Segment& segment : path) {
      if (stacks_[segment.frame].step != nullptr) continue;
      time_in_[{segment.pid, nullptr}] += segment.duration();
      std::set<const trace::Code*> functions;
      for (FrameIndex frame = segment.frame; frame != 0; frame = stacks_[frame].parent) {
        if (functions.insert(stacks_[frame].code).second)
          time_in_[{segment.pid, stacks_[frame].code}] += segment.duration();
      }
    }
  }

  std::string name_of(const Segment& segment) const {
    const Frame& frame = stacks_[segment.frame];
    if (frame.step == nullptr) return name_by_function(segment);
    return std::string(frame.step->role == Place::Role::import ? "imports" : frame.step->step);
  }

 private:
  // Below the user's line, that is the function which the line calls. Elsewhere it is the outermost
  // that does not hold most of the process's time, as main does.
  std::string name_by_function(const Segment& segment) const {
    const Frame& innermost = stacks_[segment.frame];
    const Nanos whole = time_in_.at({segment.pid, nullptr});
    FrameIndex chosen = 0;
    for (FrameIndex index = segment.frame; index != 0; index = stacks_[index].parent) {
      const Frame& frame = stacks_[index];
      const bool is_named = !frame.code->function.empty() && !frame.code->function.starts_with('<');
      if (index == innermost.own && innermost.python != 0) {
        return chosen == 0 ? short_place(stacks_.place_of(index)) : name_of_call(chosen);
      }
      const bool is_step = innermost.python != 0
                               ? index == frame.python && !is_wrapper(frame.code->function)
                               : index == frame.own || index == frame.entry;
      const bool is_small = time_in_.at({segment.pid, frame.code}) <= whole / 4 * 3;
      if (is_named && is_step &&
          (chosen == 0 || is_small || (innermost.python != 0 && innermost.own != 0)))
        chosen = index;
    }
    return chosen == 0 ? std::string(names_of(segment.kind).label) : name_of_call(chosen);
  }

  // "engine.core.__init__" would be too long for a column, and "__init__" says nothing.
  std::string name_of_call(FrameIndex frame) const {
    const trace::Code& code = *stacks_[frame].code;
    const Text file = base_name(code.file);
    const bool needs_module = code.binary.empty() && code.function.starts_with("__");
    return format("{}{}()", needs_module ? first(file, file.find('.') + 1) : "",
                  readable_symbol(code.function));
  }

  static bool is_wrapper(Text function) {
    return contains(function, "wrap") || contains(function, "decorat") ||
           is_listed(function, "inner __call__ _call_impl reraise_with_filtered_traceback");
  }

  const CallStacks& stacks_;
  std::map<std::pair<int, const trace::Code*>, Nanos> time_in_;  // Null stands for the process.
};

// Each step that is too short joins the longer of its neighbours, from the shortest on.
void absorb_short_steps(std::list<Step>& steps, Nanos shortest) {
  const auto join = [&steps](auto into, auto from) {
    into->at = std::min(into->at, from->at);
    into->time += from->time;
    steps.erase(from);
  };
  const auto is_same = [](const Step& a, const Step& b) {
    return a.process == b.process && a.name == b.name;
  };
  for (Nanos limit = shortest / 64;; limit = std::min(shortest, limit * 2 + Nanos(1))) {
    for (auto step = steps.begin(); step != steps.end() && steps.size() > 1;) {
      const auto next = std::next(step);
      if (next != steps.end() && is_same(*step, *next)) {
        join(step, next);
      } else if (step->time >= limit) {
        step = next;
      } else if (step == steps.begin() || (next != steps.end() && next->process == step->process &&
                                           (std::prev(step)->process != step->process ||
                                            next->time > std::prev(step)->time))) {
        join(next, std::exchange(step, next));
        if (step != steps.begin()) --step;
      } else {
        const auto before = std::prev(step);
        join(before, std::exchange(step, before));
      }
    }
    if (limit == shortest) return;
  }
}

}  // namespace

std::vector<Step> find_steps(const Timeline& timeline, Nanos end) {
  if (!timeline.is_sampled()) return {};
  const Segments path = clipped(timeline.path, timeline.start, end);
  const StepNamer namer(timeline, path);
  std::list<Step> steps;
  for (const Segment& segment : path) {
    const auto role = timeline.sampling.roles.find(segment.pid);
    std::string process = role == timeline.sampling.roles.end() ? "child" : role->second.name;
    if (timeline.container != nullptr && segment.start < timeline.program_start)
      process = timeline.container->engine;
    steps.push_back({std::move(process), namer.name_of(segment), segment.start - timeline.start,
                     segment.duration()});
  }
  absorb_short_steps(steps, (end - timeline.start) / 50);
  for (Step& step : steps) {
    const Nanos start = timeline.start + step.at;
    step.activities = sum_activities(timeline, start, start + step.time);
  }
  return {steps.begin(), steps.end()};
}

}  // namespace jitprobe::analysis
