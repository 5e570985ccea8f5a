#include "timeline/activities/spins.h"

#include "support/views.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

FrameIndex ancestor_at(const CallStacks& stacks, FrameIndex frame, size_t depth) {
  while (stacks[frame].depth > depth) frame = stacks[frame].parent;
  return frame;
}

// How deep the innermost call lies that both stacks are in, at whichever of its lines.
size_t shared_depth(const CallStacks& stacks, FrameIndex a, FrameIndex b) {
  const size_t depth = std::min(stacks[a].depth, stacks[b].depth);
  a = ancestor_at(stacks, a, depth);
  b = ancestor_at(stacks, b, depth);
  while (stacks[a].parent != stacks[b].parent || stacks[a].code != stacks[b].code) {
    a = stacks[a].parent;
    b = stacks[b].parent;
  }
  return stacks[a].depth;
}

bool may_spin(const Segment& segment) {
  return segment.frame != 0 && !segment.span && segment.calls == nullptr &&
         (segment.kind == ActivityKind::compute || segment.kind == ActivityKind::cpu_wait);
}

// The lines of one call make a loop as far as the thread comes back to them.
void add_cycles(const CallStacks& stacks, std::span<Segment> call, size_t depth,
                std::vector<std::span<Segment>>& loops) {
  std::map<FrameIndex, size_t> last_visit;
  for (size_t index = 0; index < call.size(); ++index)
    last_visit[ancestor_at(stacks, call[index].frame, depth)] = index;
  for (size_t index = 0, start = 0, end = 0; index < call.size(); ++index) {
    end = std::max(end, last_visit[ancestor_at(stacks, call[index].frame, depth)]);
    if (index != end) continue;
    if (call[end].end - call[start].start >= threshold::shortest_spin)
      loops.push_back(call.subspan(start, end + 1 - start));
    start = end + 1;
  }
}

bool yields_core(const CallStacks& stacks, const Segment& segment) {
  return is_listed(stacks[segment.frame].code->function,
                   "sched_yield __sched_yield __GI___sched_yield pthread_yield pthread_spin_lock");
}

}  // namespace

std::vector<std::span<Segment>> find_tight_loops(const CallStacks& stacks, Segments& segments) {
  std::vector<std::span<Segment>> loops;
  for (size_t start = 0, end = 1; start < segments.size(); start = end++) {
    if (!may_spin(segments[start])) continue;
    size_t depth = stacks[segments[start].frame].depth;
    for (size_t deepest = depth; end < segments.size() && may_spin(segments[end]); ++end) {
      const size_t shared =
          std::min(depth, shared_depth(stacks, segments[start].frame, segments[end].frame));
      deepest = std::max(deepest, stacks[segments[end].frame].depth);
      if (shared == 0 || deepest - shared > threshold::depth_of_a_spin) break;
      depth = shared;
    }
    add_cycles(stacks, std::span(segments).subspan(start, end - start), depth, loops);
  }
  return loops;
}

void make_wait(const CallStacks& stacks, std::span<Segment> loop) {
  const Segment& longest = *std::ranges::max_element(loop, {}, &Segment::duration);
  const FrameIndex frame = longest.frame;
  for (Segment& segment : loop) {
    segment.kind = ActivityKind::lock_wait;
    segment.waits_for = Segment::WaitsFor::helper;
    segment.frame = frame;
    segment.where = stacks[frame].where();
  }
}

void mark_spins(const CallStacks& stacks, Segments& segments) {
  for (const std::span<Segment> loop : find_tight_loops(stacks, segments)) {
    Nanos yielding{};
    for (const Segment& segment : loop)
      yielding += yields_core(stacks, segment) ? segment.duration() : Nanos{};
    if (yielding >= threshold::yielding_in(loop.back().end - loop.front().start))
      make_wait(stacks, loop);
  }
}

}  // namespace jitprobe::analysis
