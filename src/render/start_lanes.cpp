#include "render/start_lanes.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "support/text.h"
#include "timeline/activities/totals.h"
#include "timeline/span_summary.h"

namespace jitprobe::render {
namespace {

using namespace analysis;

// Neighbours that look alike become one event.
void extend(Lane& lane, ChartEvent event) {
  if (!lane.events.empty() && lane.events.back().name == event.name &&
      lane.events.back().detail == event.detail) {
    lane.events.back().time += event.time;
  } else {
    lane.events.push_back(std::move(event));
  }
}

class FlameTree {
 public:
  explicit FlameTree(const CallStacks& stacks) : stacks_(stacks) {}

  void add(const Segment& segment) {
    const ActivityNames& kind = names_of(segment.kind);
    const size_t leaf = child_of(node_of(segment.frame), format("[{}]", kind.label));
    own_times_[{leaf, segment.kind}] += segment.duration();
  }

  std::vector<ChartEvent> events() && {
    for (const auto& [key, time] : own_times_) {
      for (size_t node = key.first;; node = nodes_[node].parent) {
        nodes_[node].time += time;
        nodes_[node].by_kind[key.second] += time;
        if (node == 0) break;
      }
    }
    if (nodes_.size() > most_boxes) {
      std::vector<Nanos> times = transformed(nodes_, &Node::time);
      std::ranges::nth_element(times, times.begin() + most_boxes, std::greater{});
      too_thin_ = std::min(times[most_boxes], nodes_[0].time / 100);
    }
    std::vector<ChartEvent> events;
    add_events(0, {}, 0, events);
    return events;
  }

 private:
  // More would make the page slow, so the thinnest and deepest are left out.
  static constexpr size_t most_boxes = 20'000;
  static constexpr size_t deepest = 200;

  struct Node {
    std::string name;
    size_t parent = 0;
    std::string place;
    Nanos time{};
    std::map<ActivityKind, Nanos> by_kind;
    std::map<std::string, size_t> children;
  };

  size_t child_of(size_t parent, const std::string& name, FrameIndex frame = 0) {
    const auto [child, is_new] = nodes_[parent].children.try_emplace(name, nodes_.size());
    const size_t index = child->second;
    if (is_new) nodes_.push_back({name, parent, stacks_.place_of(frame)});
    return index;
  }

  size_t node_of(FrameIndex frame) {
    std::vector<FrameIndex> unknown;
    for (; !node_of_frame_.contains(frame); frame = stacks_[frame].parent) unknown.push_back(frame);
    size_t node = node_of_frame_[frame];
    for (auto each = unknown.rbegin(); each != unknown.rend(); ++each) {
      // Python's import machinery and the probe's wrappers only stand between the frames that
      // matter.
      const trace::Code& code = *stacks_[*each].code;
      if (!code.file.starts_with("<frozen importlib") &&
          !base_name(code.binary).starts_with("libjitprobe_"))
        node = child_of(node, stacks_.function_of(*each), *each);
      node_of_frame_[*each] = node;
    }
    return node;
  }

  void add_events(size_t index, Nanos at, size_t depth, std::vector<ChartEvent>& events) const {
    const Node& node = nodes_[index];
    if (node.time <= too_thin_ || depth == deepest) return;
    const auto main =
        std::ranges::max_element(node.by_kind, {}, [](const auto& each) { return each.second; });
    events.push_back({at, node.time, depth, names_of(main->first).id, node.name, node.place});
    auto children = transformed(node.children, [](const auto& named) { return named.second; });
    std::ranges::stable_sort(children, {}, [this](size_t child) { return -nodes_[child].time; });
    for (const size_t child : children) {
      add_events(child, at, depth + 1, events);
      at += nodes_[child].time;
    }
  }

  const CallStacks& stacks_;
  Nanos too_thin_{};
  std::vector<Node> nodes_{{"the whole start"}};
  std::unordered_map<FrameIndex, size_t> node_of_frame_{{0, 0}};
  std::map<std::pair<size_t, ActivityKind>, Nanos> own_times_;
};

}  // namespace

Lane overview_lane(const Timeline& timeline) {
  const bool is_sampled = timeline.is_sampled();
  Lane lane{.name = is_sampled ? "critical path" : "all threads", .repeats_others = !is_sampled};
  for (const Segment& segment : timeline.path) {
    const ActivityNames& kind = names_of(segment.kind);
    const std::string where = timeline.sampling.stacks.place_of(segment.where);
    std::string name(kind.label);
    if (segment.kind == ActivityKind::framework_compile && segment.framework != nullptr)
      name = format("compiling in {}", segment.framework->name);
    const bool is_known_by_inside =
        kind.category != Category::program || segment.kind == ActivityKind::import;
    const std::string inside = is_known_by_inside ? describe_inside(timeline, segment) : "";
    if (inside.empty()) {
      if (!where.empty()) name += format(" at {}", short_place(where));
    } else {
      name = segment.kind == ActivityKind::import ? format("import {}", inside)
                                                  : format("{}: {}", name, base_name(inside));
    }
    ChartEvent event{segment.start - timeline.start, segment.duration(), 0, kind.id, name, where};
    if (!is_sampled && segment.span) {
      const SpanSummary summary = summarise_span(timeline, timeline.spans[*segment.span]);
      event.name = summary.description;
      event.detail = summary.owner;
    } else if (!is_sampled && segment.kind == ActivityKind::unknown) {
      event.category = names_of(Category::program).id;
      event.name = names_of(Category::program).label;
    }
    extend(lane, std::move(event));
  }
  return lane;
}

Lane flame_lane(const Timeline& timeline, Nanos end) {
  const Segments path = clipped(timeline.path, timeline.start, end);
  if (std::ranges::all_of(path, [](const Segment& segment) { return segment.frame == 0; }))
    return {};
  FlameTree tree(timeline.sampling.stacks);
  for (const Segment& segment : path) tree.add(segment);
  return {.name = "stacks", .events = std::move(tree).events()};
}

}  // namespace jitprobe::render
