// Nothing records who woke whom. So a wait goes to the thread or child that stopped working as the
// wait ended, and failing that to any that was working meanwhile. A launcher waits for its CUDA
// children, whatever call it does that in.
#include <set>

#include "support/intervals.h"
#include "timeline/activities/spins.h"
#include "timeline/activities/thread_segments.h"
#include "timeline/build/steps.h"
#include "timeline/ledger.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;
using trace::ThreadState;
using WaitsFor = Segment::WaitsFor;

// A thread that runs for no longer than this between two waits has done nothing of note.
constexpr Nanos blink = 30ms;

// For the end of each wait that another follows at once, the end of that other.
using NextWaits = std::map<Nanos, Nanos>;

// A thread, or a child process with its own critical path.
struct Helper {
  const Segments* segments;
  bool is_child = false;
  std::optional<Nanos> first_kernel;  // If it or its descendants use CUDA; the latest among them.
  std::vector<Nanos> finishes;        // When it went idle or ended.
  int thread = 0;

  Nanos start() const { return segments->empty() ? Nanos{} : segments->front().start; }
  Nanos end() const { return segments->empty() ? Nanos{} : segments->back().end; }

  bool finishes_near(Nanos time, Nanos tolerance) const {
    const auto next = std::ranges::lower_bound(finishes, time - tolerance);
    return next != finishes.end() && *next <= time + tolerance;
  }

  // Whether it does the same on both sides of that moment, and so did not wait for it.
  bool carries_on_at(Nanos time, Nanos tolerance) const {
    const auto kind_at = [this](Nanos moment) {
      const Segments here = clipped(*segments, moment, moment + 1ns);
      if (here.empty() || here[0].waits_for == WaitsFor::helper) return ActivityKind::unknown;
      return here[0].waits_for == WaitsFor::nothing ? ActivityKind::compute : here[0].kind;
    };
    const ActivityKind before = kind_at(time - tolerance);
    return before != ActivityKind::unknown && before == kind_at(time + tolerance * 2);
  }
};

struct ProcessNode {
  int parent = 0;
  int main_thread = 0;
  bool uses_cuda = false;
  bool has_context = false;
  std::optional<Nanos> first_kernel;
  Nanos last_seen{};
  std::vector<int> children;
  Segments path;
};

// How far apart two samples may put one moment.
Nanos tolerance_at(const Timeline& timeline, Nanos time) {
  return std::max<Nanos>(50ms, (time - timeline.program_start) / 100);
}

// What ends at `cut_off`, with its process or with the recording, has not finished.
std::vector<Nanos> find_finishes(const Segments& segments, Nanos cut_off) {
  std::vector<Nanos> finishes;
  for (const Segment& segment : segments) {
    if (segment.waits_for == WaitsFor::helper) continue;
    if (!finishes.empty() && segment.start - finishes.back() < 50ms) finishes.pop_back();
    finishes.push_back(segment.end);
  }
  std::erase(finishes, cut_off);
  return finishes;
}

// One wait of the main thread, whose time is given to helpers' segments.
class WaitFiller {
 public:
  explicit WaitFiller(const Segment& wait) : wait_(wait), gaps_{{wait.start, wait.end}} {}

  template <class Predicate>
  void fill_from(const Helper& helper, Predicate is_wanted) {
    std::vector<Interval> left;
    for (Interval gap : gaps_) {
      for (Segment& segment : clipped(*helper.segments, gap.start, gap.end)) {
        if (!is_wanted(segment)) continue;
        if (gap.start < segment.start) left.push_back({gap.start, segment.start});
        gap.start = segment.end;
        filled_.push_back(segment);
      }
      if (gap.start < gap.end) left.push_back(gap);
    }
    gaps_ = std::move(left);
  }

  void append_to(Segments& path, const CallStacks& stacks) {
    for (Segment& segment : filled_) {
      if (stacks[segment.where].own == 0 && (segment.where == 0 || stacks[wait_.where].own != 0))
        segment.where = wait_.where;
    }
    for (const Interval& gap : gaps_) {
      Segment& rest = filled_.emplace_back(wait_);
      rest.start = gap.start;
      rest.end = gap.end;
    }
    std::ranges::sort(filled_, {}, &Segment::start);
    path.insert(path.end(), filled_.begin(), filled_.end());
  }

 private:
  const Segment& wait_;
  std::vector<Interval> gaps_;
  Segments filled_;
};

auto up_to(WaitsFor most) {
  return [most](const Segment& segment) {
    constexpr std::array order{WaitsFor::nothing, WaitsFor::outside, WaitsFor::peer,
                               WaitsFor::helper};
    return std::ranges::find(order, segment.waits_for) <= std::ranges::find(order, most);
  };
}

class PathFinder {
 public:
  explicit PathFinder(const Timeline& timeline)
      : timeline_(timeline), threads_(find_thread_segments(timeline)) {}

  Segments find() {
    const int root = timeline_.sampling.root();
    describe_processes(root);
    std::vector<int> order{root};
    for (size_t next = 0; next < order.size(); ++next)
      std::ranges::copy(processes_[order[next]].children, std::back_inserter(order));
    fill_gaps(threads_[{root, processes_[root].main_thread}], root);
    for (auto pid = order.rbegin(); pid != order.rend(); ++pid) find_path_of(*pid);
    return std::move(processes_[root].path);
  }

 private:
  void describe_processes(int root) {
    for (const Process& process : timeline_.processes) {
      ProcessNode& node = processes_[process.pid];
      node.main_thread = process.local_pid;
      node.uses_cuda |= process.uses_cuda();
      node.has_context |= process.has_context;
      if (process.parent && timeline_.processes[*process.parent].pid != process.pid)
        node.parent = timeline_.processes[*process.parent].pid;
    }
    for (const auto& [pid, sampled] : timeline_.sampling.processes) {
      processes_[pid].main_thread = sampled->main_thread;
      if (processes_[pid].parent == 0) processes_[pid].parent = sampled->parent;
    }
    for (const Span& span : timeline_.spans) {
      auto& first_kernel = processes_[timeline_.processes[span.process].pid].first_kernel;
      if (span.kind == SpanKind::launch)
        first_kernel = std::min(first_kernel.value_or(span.end), span.end);
    }
    for (const auto& [thread, segments] : threads_) {
      Nanos& last_seen = processes_[thread.first].last_seen;
      if (!segments.empty()) last_seen = std::max(last_seen, segments.back().end);
    }
    processes_.try_emplace(root);
    for (auto& [pid, node] : processes_) {
      if (node.uses_cuda && !node.first_kernel) node.first_kernel = timeline_.end;
      if (pid != root)
        processes_[processes_.contains(node.parent) ? node.parent : root].children.push_back(pid);
    }
  }

  // The run goes on while the target is not seen, as when it has left a daemon behind.
  void fill_gaps(Segments& segments, int pid) const {
    Segments whole;
    const auto fill_until = [&](Nanos time) {
      const Nanos start = whole.empty() ? timeline_.start : whole.back().end;
      if (start < time) whole.push_back({.start = start, .end = time, .pid = pid});
    };
    for (const Segment& segment : segments) {
      fill_until(segment.start);
      whole.push_back(segment);
    }
    const size_t seen = whole.size();
    fill_until(end_of_sampling(timeline_));
    if (seen != 0 && whole.size() > seen) whole.back().object = "Linux was ending the process";
    segments = std::move(whole);
  }

  std::vector<Helper> helpers_of(int pid) {
    const ProcessNode& node = processes_[pid];
    std::vector<Helper> helpers;
    for (auto thread = threads_.lower_bound({pid, INT32_MIN});
         thread != threads_.end() && thread->first.first == pid; ++thread) {
      if (thread->first.second != node.main_thread)
        helpers.push_back({.segments = &thread->second, .thread = thread->first.second});
    }
    for (const int child : node.children)
      helpers.push_back({&processes_[child].path, true, processes_[child].first_kernel});
    std::erase_if(helpers, [](const Helper& helper) {
      return !helper.first_kernel && std::ranges::none_of(*helper.segments, up_to(WaitsFor::peer));
    });
    for (Helper& helper : helpers) {
      helper.finishes = find_finishes(
          *helper.segments, helper.is_child ? end_of_sampling(timeline_) : node.last_seen);
    }
    std::ranges::stable_sort(helpers, std::greater{}, &Helper::first_kernel);
    return helpers;
  }

  // Of jobs that run side by side and are awaited in turn, the last to finish holds the program up
  // all along. Null unless the wait that ends at `over` is followed at once by one for such a job.
  const Helper* find_longer_job(const std::vector<Helper>& helpers, const NextWaits& next_waits,
                                Nanos over) const {
    constexpr int most_jobs = 64;
    const Helper* longer = nullptr;
    auto next = next_waits.find(over);
    for (int jobs = 0; next != next_waits.end() && jobs < most_jobs; ++jobs) {
      const auto [turn, end] = *next;
      const Nanos tolerance = tolerance_at(timeline_, end);
      // A job that starts between two waits may need the result of the first.
      if (std::ranges::any_of(helpers, [&, turn = turn](const Helper& each) {
            return std::chrono::abs(each.start() - turn) <= tolerance;
          }))
        break;
      for (const Helper& helper : helpers) {
        if (end - over > tolerance * 3 && helper.finishes_near(end, tolerance) &&
            helper.end() <= end + tolerance && helper.carries_on_at(over, tolerance))
          longer = &helper;
      }
      next = next_waits.find(end);
    }
    return longer;
  }

  // The helper that the wait is known to be for, whatever others do meanwhile. Null if none is.
  const Helper* find_awaited(const Segment& wait, Nanos over,
                             const std::vector<Helper>& helpers) const {
    const bool hangs_on_child =
        wait.has_state(ThreadState::child) && over >= end_of_sampling(timeline_);
    const Helper* awaited = nullptr;
    for (const Helper& helper : helpers) {
      if (wait.sample != nullptr && helper.thread != 0 &&
          helper.thread == wait.sample->joined_thread)
        return &helper;
      // The children that have ended did not end the wait. A daemon would be older than the last.
      if (hangs_on_child && helper.is_child && helper.end() >= over &&
          (awaited == nullptr || helper.start() > awaited->start()))
        awaited = &helper;
    }
    return awaited;
  }

  // `over` is when the wait ended, which may be many segments later.
  void follow(const Segment& wait, Nanos over, const std::vector<const Helper*>& helpers,
              WaitFiller& filler) const {
    const Nanos tolerance = tolerance_at(timeline_, over);
    const Nanos last_seen = processes_.at(wait.pid).last_seen;
    const bool never_ends = over >= last_seen;
    std::vector<std::pair<Nanos, const Helper*>> finishers;
    for (const Helper* helper : helpers) {
      const auto later = std::ranges::upper_bound(helper->finishes, over + tolerance);
      if (later != helper->finishes.begin() && *std::prev(later) > wait.start)
        finishers.emplace_back(*std::prev(later), helper);
    }
    // The nearest comes first: one that is stopped just after the wait did not end it. Where the
    // samples cannot tell two apart, one that was working is the likelier.
    std::ranges::stable_sort(finishers, {}, [over](const auto& each) {
      const auto& [finish, helper] = each;
      const auto last = std::ranges::lower_bound(*helper->segments, finish, {}, &Segment::end);
      return std::pair(std::chrono::abs(over - finish), last->waits_for != WaitsFor::nothing);
    });
    for (const auto& [finish, helper] : finishers) {
      // A child that goes with its parent may have been stopped by it, as a daemon is.
      if (finish >= last_seen && !wait.has_state(ThreadState::child)) continue;
      if (over - finish <= tolerance * 3 ||
          (wait.waits_for != WaitsFor::helper && over - finish <= 1s))
        filler.fill_from(*helper, up_to(WaitsFor::outside));
    }
    if (wait.waits_for != WaitsFor::helper) return;
    for (const auto& [finish, helper] : finishers)
      filler.fill_from(*helper, up_to(WaitsFor::nothing));
    for (const Helper* helper : helpers) filler.fill_from(*helper, up_to(WaitsFor::nothing));
    for (const auto& [finish, helper] : finishers) filler.fill_from(*helper, up_to(WaitsFor::peer));
    if (wait.has_state(ThreadState::serving)) return;
    // Libraries keep threads that wait for good. Only one in the user's code may be a hang's cause.
    for (const Helper* helper : helpers) {
      filler.fill_from(*helper, [&](const Segment& segment) {
        if (helper->is_child && wait.has_state(ThreadState::child)) return true;
        return segment.waits_for != WaitsFor::helper &&
               (never_ends || wait.kind == ActivityKind::unknown) &&
               timeline_.sampling.stacks[segment.frame].own != 0;
      });
    }
  }

  static bool may_wait_for_helper(const Segment& segment) {
    return segment.waits_for == WaitsFor::helper ||
           (segment.kind == ActivityKind::sleep && segment.sample != nullptr);
  }

  // A wait that wakes up now and then is still one wait.
  static std::vector<Nanos> find_wait_ends(const Segments& own) {
    std::vector<Nanos> ends(own.size());
    const Segment* next_wait = nullptr;
    Nanos over{};
    Nanos worked{};  // Between this wait and the next.
    for (size_t index = own.size(); index-- > 0;) {
      if (!may_wait_for_helper(own[index])) {
        // On a busy machine, a thread that has only woken up is seen to run inside its wait.
        const bool is_waking =
            next_wait != nullptr && next_wait->frame != 0 && own[index].frame == next_wait->frame;
        if (!is_waking) worked += own[index].duration();
        continue;
      }
      if (std::exchange(worked, {}) > blink || next_wait == nullptr ||
          next_wait->where != own[index].where)
        over = own[index].end;
      ends[index] = over;
      next_wait = &own[index];
    }
    return ends;
  }

  static NextWaits find_next_waits(const Segments& own, const std::vector<Nanos>& wait_ends) {
    NextWaits next_waits;
    Nanos last{};
    for (size_t index = 0; index < own.size(); ++index) {
      if (!may_wait_for_helper(own[index]) || wait_ends[index] == last) continue;
      if (own[index].start - last <= blink) next_waits[last] = wait_ends[index];
      last = wait_ends[index];
    }
    return next_waits;
  }

  // Whether the child was busy all through the loop with something else, and finished at its end.
  bool spins_for(std::span<const Segment> loop, const Helper& child) const {
    const Interval time{loop.front().start, loop.back().end};
    if (!child.is_child || !child.finishes_near(time.end, tolerance_at(timeline_, time.end)))
      return false;
    const CallStacks& stacks = timeline_.sampling.stacks;
    const trace::Code* function = stacks[loop.back().where].code;
    Nanos busy{};
    for (const Segment& segment : clipped(*child.segments, time.start, time.end)) {
      if (segment.waits_for != WaitsFor::helper &&
          (stacks[segment.where].code != function || segment.where == 0))
        busy += segment.duration();
    }
    return busy >= (time.end - time.start) / 10 * 9;
  }

  // For a wait that none of them works for: the youngest child, or a thread in the user's code.
  Segment with_awaited(Segment wait, int pid) const {
    const auto segment_of = [&wait](const Segments& segments) {
      return clipped(segments, wait.end - 1ns, wait.end);
    };
    if (wait.has_state(ThreadState::child)) {
      for (const int child : processes_.at(pid).children) {
        if (!segment_of(processes_.at(child).path).empty()) wait.awaited_child = child;
      }
    }
    if (wait.kind != ActivityKind::lock_wait || wait.waits_for != WaitsFor::helper) return wait;
    for (auto thread = threads_.lower_bound({pid, INT32_MIN});
         thread != threads_.end() && thread->first.first == pid; ++thread) {
      const int id = thread->first.second;
      for (const Segment& other :
           id == wait.sample->thread ? Segments() : segment_of(thread->second)) {
        if (id == wait.sample->joined_thread ||
            (wait.awaited_thread == 0 && timeline_.sampling.stacks[other.frame].own != 0))
          wait.awaited_thread = other.frame;
      }
    }
    return wait;
  }

  void find_path_of(int pid) {
    ProcessNode& node = processes_[pid];
    Segments& own = threads_[{pid, node.main_thread}];
    const std::vector<Helper> helpers = helpers_of(pid);
    for (const std::span<Segment> loop : find_tight_loops(timeline_.sampling.stacks, own)) {
      if (std::ranges::any_of(helpers, [&](const Helper& each) { return spins_for(loop, each); }))
        make_wait(timeline_.sampling.stacks, loop);
    }
    const std::vector<Nanos> wait_ends = find_wait_ends(own);
    const NextWaits next_waits = find_next_waits(own, wait_ends);
    std::map<Nanos, const Helper*> longer_jobs;
    for (const auto& [over, next] : next_waits)
      longer_jobs[over] = find_longer_job(helpers, next_waits, over);
    std::set<Nanos> polling;  // The ends of the waits that do.
    for (size_t index = 0; index < own.size(); ++index) {
      if (own[index].sample != nullptr && own[index].sample->polls)
        polling.insert(wait_ends[index]);
    }
    for (size_t index = 0; index < own.size(); ++index) {
      const Segment segment = with_awaited(own[index], pid);
      if (segment.waits_for == WaitsFor::nothing || helpers.empty()) {
        node.path.push_back(segment);
        continue;
      }
      std::vector<const Helper*> alive;
      for (const Helper& helper : helpers) {
        if (!helper.segments->empty() && helper.segments->front().start < segment.end &&
            helper.segments->back().end > segment.start)
          alive.push_back(&helper);
      }
      WaitFiller filler(segment);
      for (const WaitsFor waits_for :
           {WaitsFor::nothing, WaitsFor::outside, WaitsFor::peer, WaitsFor::helper}) {
        for (const Helper* helper : alive) {
          if (!node.has_context && helper->first_kernel)
            filler.fill_from(*helper, up_to(waits_for));
        }
      }
      if (segment.waits_for == WaitsFor::helper ||
          (may_wait_for_helper(segment) && polling.contains(wait_ends[index]))) {
        for (const Helper* known :
             {longer_jobs[wait_ends[index]], find_awaited(segment, wait_ends[index], helpers)}) {
          if (known != nullptr) filler.fill_from(*known, up_to(WaitsFor::outside));
        }
        follow(segment, wait_ends[index], alive, filler);
      }
      filler.append_to(node.path, timeline_.sampling.stacks);
    }
    // At its exit a program waits for its pools, at no line of the user's.
    for (Segment& segment : node.path) {
      if (node.has_context || (node.uses_cuda && segment.pid == pid))
        segment.is_for_cuda = segment.pid == pid ||
                              timeline_.sampling.stacks[segment.where].own != 0 ||
                              processes_[segment.pid].has_context;
    }
    for (const Helper& helper : helpers)
      node.first_kernel = std::max(node.first_kernel, helper.first_kernel);
  }

  const Timeline& timeline_;
  ThreadSegments threads_;
  std::map<int, ProcessNode> processes_;
};

// A span that is known to no thread, as a debugger's start, held up whichever was on the path.
Segments with_threadless_spans(const Timeline& timeline, const Segments& path) {
  std::vector<const Slice*> slices;
  for (const Slice& slice : timeline.slices) {
    const int thread = timeline.spans[slice.span].thread;
    if (thread <= 0 || thread >= inferred_thread) slices.push_back(&slice);
  }
  std::ranges::sort(slices, {}, &Slice::start);
  Segments whole;
  Nanos time = timeline.start;
  for (const Slice* slice : slices) {
    std::ranges::copy(clipped(path, time, slice->start), std::back_inserter(whole));
    for (Segment& segment : clipped(path, std::max(time, slice->start), slice->end)) {
      segment.span = slice->span;
      segment.kind = kind_of(category_of(timeline, timeline.spans[slice->span]));
      whole.push_back(segment);
    }
    time = std::max(time, slice->end);
  }
  std::ranges::copy(clipped(path, time, Nanos::max()), std::back_inserter(whole));
  return whole;
}

}  // namespace

void find_critical_path(Timeline& timeline) {
  timeline.path = with_threadless_spans(timeline, PathFinder(timeline).find());
}

}  // namespace jitprobe::analysis
