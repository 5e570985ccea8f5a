#include "timeline/activities/thread_segments.h"

#include <set>

#include "cuda/frameworks/lookup.h"
#include "cuda/image/vendor.h"
#include "timeline/activities/spins.h"
#include "timeline/ledger.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;
using trace::ThreadState;
using WaitsFor = Segment::WaitsFor;

template <class Value>
struct Timed {
  Nanos start;
  Nanos end;
  Value value;
};

// Walks one source's stretches, which are in order of time.
template <class Value>
class Track {
 public:
  // Where two overlap, the earlier keeps its time.
  void add(Nanos start, Nanos end, Value value) {
    if (!stretches_.empty()) start = std::max(start, stretches_.back().end);
    if (start < end) stretches_.push_back({start, end, value});
  }

  // The stretch that holds `time`, or null. It lowers `next_change` to when that answer ends.
  const Timed<Value>* at(Nanos time, Nanos& next_change) {
    while (next_ < stretches_.size() && stretches_[next_].end <= time) ++next_;
    if (next_ == stretches_.size()) return nullptr;
    const Timed<Value>& stretch = stretches_[next_];
    next_change = std::min(next_change, stretch.start > time ? stretch.start : stretch.end);
    return stretch.start > time ? nullptr : &stretch;
  }

 private:
  std::vector<Timed<Value>> stretches_;
  size_t next_ = 0;
};

struct ThreadRecords {
  std::vector<const trace::Sample*> samples;
  std::vector<const Slice*> slices;
  std::vector<const trace::DriverCalls*> calls;
  std::vector<const trace::Retry*> retries;
  std::vector<const Range*> ranges;  // Those that are known places.
};

// A program also rereads its settings, or adds to its log, between two pauses.
bool is_worth_waiting_on(const Sampling& sampling, Text path) {
  const auto states = sampling.awaited_files.find(path);
  const Text name = base_name(path);
  return contains(name, "lock") || contains(name, "LOCK") || name.ends_with(".lck") ||
         (states != sampling.awaited_files.end() &&
          std::ranges::any_of(states->second, [](const trace::AwaitedFile* file) {
            return !file->exists || file->is_empty || file->holder != 0;
          }));
}

// Whether the thread waits for a disk to take what it has written.
bool is_writing(const trace::Sample& sample) {
  constexpr Text on_files =
      "write writev sendfile copy_file_range fsync fdatasync sync_file_range syncfs fallocate "
      "ftruncate";
  const bool is_file = sample.object.starts_with('/') && !sample.object.starts_with("/dev/");
  return sample.state == ThreadState::blocked &&
         (is_listed(sample.call, "sync msync unlink rename mkdir") ||
          (is_file && is_listed(sample.call, on_files)));
}

// Java's Thread.sleep waits on a condition that only an interrupt signals.
bool is_in_java_sleep(const CallStacks& stacks, FrameIndex frame) {
  for (; frame != 0; frame = stacks[frame].parent) {
    if (stacks[frame].code != nullptr && stacks[frame].code->function.starts_with("JVM_Sleep"))
      return true;
  }
  return false;
}

class SegmentBuilder {
 public:
  SegmentBuilder(const Timeline& timeline, int pid, ThreadRecords records)
      : timeline_(timeline),
        stacks_(timeline.sampling.stacks),
        pid_(pid),
        records_(std::move(records)) {
    fill_tracks();
    match_retries();
  }

  Segments build() {
    Segments segments;
    const Nanos end = end_of_sampling(timeline_);
    for (Nanos time = timeline_.start, next = end; time < end; time = std::exchange(next, end)) {
      const auto* sample = samples_.at(time, next);
      const auto* slice = slices_.at(time, next);
      const auto* calls = calls_.at(time, next);
      const auto* range = ranges_.at(time, next);
      if (sample == nullptr && slice == nullptr && calls == nullptr) continue;
      Segment& segment = segments.emplace_back(Segment{.start = time, .end = next, .pid = pid_});
      if (sample != nullptr) take_sample(*sample, segment);
      if (range != nullptr) segment.range = range->value;
      if (slice != nullptr) segment.span = slice->value;
      if (calls != nullptr && slice == nullptr) take_calls(*calls->value, segment);
      const bool is_compiler =
          segment.span && timeline_.spans[*segment.span].kind == SpanKind::compiler_process;
      if (!is_compiler) segment.where = stacks_[segment.frame].where();
      segment.waits_for = WaitsFor::nothing;
      segment.kind = classify(segment, sample == nullptr ? Nanos{} : sample->end - sample->start);
    }
    mark_spins(stacks_, segments);
    return segments;
  }

 private:
  void fill_tracks() {
    const auto& samples = records_.samples;
    Nanos end = end_of_sampling(timeline_);
    for (size_t index = 0; index < samples.size(); ++index) {
      if (samples[index]->state == ThreadState::gone) continue;
      samples_.add(samples[index]->time,
                   index + 1 < samples.size() ? samples[index + 1]->time : end, index);
    }
    if (!samples.empty() && samples.back()->state == ThreadState::gone) end = samples.back()->time;
    std::ranges::sort(records_.slices, {}, &Slice::start);
    for (const Slice* slice : records_.slices) slices_.add(slice->start, slice->end, slice->span);
    std::ranges::sort(records_.ranges, {}, &Range::start);
    for (const Range* range : records_.ranges)
      ranges_.add(range->start, range->end, range->record->name);
    // A call's announcement comes after its result here, and counts only if there is none.
    std::ranges::stable_sort(records_.calls, {}, [](const trace::DriverCalls* calls) {
      return std::pair(calls->time, calls->count == 0);
    });
    for (const trace::DriverCalls* calls : records_.calls) {
      if (calls->count != 0) calls_.add(calls->time, calls->time + calls->busy, calls);
    }
    const auto count = records_.calls.size();
    if (count != 0 && records_.calls.back()->count == 0 &&
        (count == 1 || records_.calls[count - 2]->time != records_.calls.back()->time))
      calls_.add(records_.calls.back()->time, end, records_.calls.back());
  }

  // A retry falls between two pauses, and then explains each pause with the same stack.
  void match_retries() {
    const auto& samples = records_.samples;
    std::map<std::pair<uint64_t, Text>, std::vector<const trace::Retry*>> candidates;
    for (const trace::Retry* retry : records_.retries) {
      if (retry->address.empty() && !is_worth_waiting_on(timeline_.sampling, retry->path)) continue;
      // Samples are not exact, so one just before the first pause may seem to lie in it.
      const auto later =
          std::ranges::upper_bound(samples, retry->time - 15ms, {}, &trace::Sample::time);
      if (later != samples.begin() && (*std::prev(later))->state == ThreadState::sleeping)
        candidates[{(*std::prev(later))->stack, retry->path}].push_back(retry);
    }
    // One alone may be chance, as when an import looks at a folder just before a sleep.
    for (const auto& [key, retries] : candidates) {
      for (const trace::Retry* retry : retries) {
        if (retries.size() > 1) retries_[key.first].emplace(retry->time, retry);
      }
    }
  }

  const trace::Retry* retry_behind(const trace::Sample& sample) const {
    const auto known = retries_.find(sample.stack);
    if (known == retries_.end()) return nullptr;
    const auto next = known->second.lower_bound(sample.time);
    return (next == known->second.end() ? std::prev(next) : next)->second;
  }

  void take_sample(const Timed<size_t>& stretch, Segment& segment) const {
    segment.sample = records_.samples[stretch.value];
    segment.frame = stacks_.find(segment.sample->stack);
    segment.object = segment.sample->object;
    if (stretch.value + 1 < records_.samples.size()) {
      segment.bytes_read_a_second =
          static_cast<double>(records_.samples[stretch.value + 1]->bytes_read) /
          to_seconds(stretch.end - stretch.start);
    }
  }

  void take_calls(const trace::DriverCalls& calls, Segment& segment) const {
    segment.calls = &calls;
    const auto& sites = timeline_.sampling.call_sites;
    const auto site = sites.find({calls.caller, calls.addresses});
    if (site != sites.end() && stacks_[segment.frame].python == 0) segment.frame = site->second;
  }

  // Waits on the world outside, whichever function they are in.
  std::optional<ActivityKind> classify_outside_wait(Segment& segment) const {
    const Frame::Role role = stacks_[segment.frame].role;
    const ThreadState state = segment.sample->state;
    const trace::Retry* retry =
        state == ThreadState::sleeping ? retry_behind(*segment.sample) : nullptr;
    if (retry != nullptr) segment.object = retry->path.empty() ? retry->address : retry->path;
    const bool is_blocked = state != ThreadState::running && state != ThreadState::reading;
    const bool spins_for_peer = stacks_[segment.frame].python == 0 && state == ThreadState::running;
    segment.waits_for = WaitsFor::outside;
    if (role == Frame::Role::peer_wait && (is_blocked || spins_for_peer)) {
      segment.waits_for = WaitsFor::peer;
      return ActivityKind::network_wait;
    }
    if (state == ThreadState::network || (retry != nullptr && retry->path.empty()))
      return ActivityKind::network_wait;
    if (state == ThreadState::lock || retry != nullptr ||
        (role == Frame::Role::lock_wait && is_blocked))
      return ActivityKind::lock_wait;
    if (state == ThreadState::input) return ActivityKind::input_wait;
    segment.waits_for = WaitsFor::nothing;
    return std::nullopt;
  }

  Stage stage_of(const Segment& segment, ActivityKind by_span) const {
    const Frame& frame = stacks_[segment.frame];
    if (frame.role == Frame::Role::autotune) return Stage::autotuning;
    if (!segment.range.empty()) return places_at(nvtx_file, segment.range).front()->stage;
    return by_span == ActivityKind::runtime_compile || segment.has_state(ThreadState::child)
               ? Stage::compilers
               : frame.stage;
  }

  // What an import or a framework's compiler does is a part of it, but for starting the GPU.
  std::optional<ActivityKind> classify_by_role(Segment& segment, ActivityKind by_span) const {
    using enum ActivityKind;
    const Frame& frame = stacks_[segment.frame];
    if (by_span == driver_init || by_span == context) return std::nullopt;
    if (frame.role == Frame::Role::bytecode && by_span == unknown) return bytecode;
    if (frame.role == Frame::Role::import || frame.role == Frame::Role::bytecode) {
      const bool is_own_step =
          segment.calls != nullptr || (by_span != unknown && by_span != library_load);
      return is_own_step ? std::nullopt : std::optional(import);
    }
    if (frame.framework != nullptr && frame.role != Frame::Role::lock_wait) {
      segment.framework = frame.framework;
      segment.is_cacheable = frame.is_cacheable.value_or(false);
      segment.stage = stage_of(segment, by_span);
      return segment.stage == Stage::autotuning ? autotune : framework_compile;
    }
    if (!segment.span || by_span != runtime_compile) return std::nullopt;
    const Span& span = timeline_.spans[*segment.span];
    segment.framework = framework_compiling(span.record->name,
                                            timeline_.processes[span.process].compiler_variables);
    segment.is_cacheable = segment.framework != nullptr;
    if (segment.is_cacheable) segment.stage = Stage::compilers;
    return segment.is_cacheable ? std::optional(framework_compile) : std::nullopt;
  }

  // With no span to tell it, as after `attach`, the innermost function's library does.
  ActivityKind classify_running(const Segment& segment, Nanos unchanged_for) const {
    const trace::Code* code = stacks_[segment.frame].code;
    const Text library = code == nullptr ? "" : base_name(code->binary);
    if (image::is_jit_library(library)) return ActivityKind::jit_compile;
    if (library.starts_with("libnvrtc") || library.starts_with("libnvJitLink"))
      return ActivityKind::runtime_compile;
    // The driver spins while it waits.
    const bool spins = library.starts_with("libcuda.so") && unchanged_for >= threshold::driver_spin;
    return spins ? ActivityKind::gpu_wait : ActivityKind::compute;
  }

  ActivityKind classify_by_state(Segment& segment, Nanos unchanged_for) const {
    const ThreadState state = segment.sample == nullptr ? ThreadState::gone : segment.sample->state;
    if (state == ThreadState::running || state == ThreadState::reading)
      return classify_running(segment, unchanged_for);
    if (segment.sample != nullptr && is_writing(*segment.sample)) return ActivityKind::file_write;
    segment.waits_for = WaitsFor::outside;
    if (state == ThreadState::sleeping ||
        (state == ThreadState::futex && is_in_java_sleep(stacks_, segment.frame)))
      return ActivityKind::sleep;
    if (state == ThreadState::stopped) return ActivityKind::unknown;
    segment.waits_for = WaitsFor::helper;
    if (state == ThreadState::gpu) return ActivityKind::gpu_wait;
    if (state == ThreadState::futex) return ActivityKind::lock_wait;
    if (state == ThreadState::serving) return ActivityKind::network_wait;
    if (state != ThreadState::channel) return ActivityKind::unknown;
    // An event loop with nothing but its own channel is waiting for a timer.
    return segment.sample->call == "epoll_wait" ? ActivityKind::sleep : ActivityKind::input_wait;
  }

  ActivityKind classify(Segment& segment, Nanos unchanged_for) const {
    using enum ActivityKind;
    const Span* span = segment.span ? &timeline_.spans[*segment.span] : nullptr;
    const ActivityKind by_span = span == nullptr ? unknown : kind_of(category_of(timeline_, *span));
    if (by_span == jit_compile || by_span == debugger || by_span == jitprobe) return by_span;
    const bool is_in_cache = by_span == cache_read || by_span == cache_write;
    if (segment.sample != nullptr && !is_in_cache) {
      if (segment.has_state(ThreadState::queued)) return cpu_wait;
      if (segment.sample->is_collecting) return gc;
      if (span == nullptr && segment.calls == nullptr) {
        if (const auto wait = classify_outside_wait(segment)) return *wait;
      }
      const bool is_in_driver = by_span == driver_init || by_span == context;
      // Triton, for one, hashes its own files as a part of compiling.
      const bool is_part_of_role =
          segment.sample->is_from_memory && stacks_[segment.frame].role != Frame::Role::none;
      if (segment.has_state(ThreadState::reading) && !is_in_driver && !is_part_of_role) {
        if (by_span == library_load) segment.object = span->owner;
        return file_read;
      }
    }
    if (const auto kind = classify_by_role(segment, by_span)) return *kind;
    if (span != nullptr && span->kind == SpanKind::graph_setup) return graph_capture;
    if (by_span != unknown) return by_span;
    if (span == nullptr && segment.calls == nullptr)
      return classify_by_state(segment, unchanged_for);
    // What is left of the spans is a launch that blocks until its kernel has run.
    const ActivityKind kind = span != nullptr ? gpu_wait : kind_of(segment.calls->kind);
    if (kind == gpu_wait) segment.waits_for = WaitsFor::peer;
    return kind;
  }

  const Timeline& timeline_;
  const CallStacks& stacks_;
  int pid_;
  ThreadRecords records_;
  Track<size_t> samples_;
  Track<size_t> slices_;
  Track<Text> ranges_;
  Track<const trace::DriverCalls*> calls_;
  std::map<uint64_t, std::map<Nanos, const trace::Retry*>> retries_;  // By the pause's stack.
};

}  // namespace

Nanos end_of_sampling(const Timeline& timeline) {
  const trace::SamplingEnd* end = timeline.sampling.end;
  return std::max(timeline.start, end == nullptr ? timeline.end : end->time);
}

ThreadSegments find_thread_segments(const Timeline& timeline) {
  const Sampling& sampling = timeline.sampling;
  std::map<std::pair<int, int>, ThreadRecords> threads;
  for (const auto* each : sampling.samples)
    threads[{each->pid, each->thread}].samples.push_back(each);
  for (const auto* each : sampling.calls) threads[{each->pid, each->thread}].calls.push_back(each);
  for (const auto* each : sampling.retries)
    threads[{each->pid, each->thread}].retries.push_back(each);
  for (const Slice& slice : timeline.slices) {
    const Span& span = timeline.spans[slice.span];
    if (span.thread > 0 && span.thread != no_thread)
      threads[{timeline.processes[span.process].pid, span.thread}].slices.push_back(&slice);
  }
  for (const Range& range : timeline.ranges) {
    if (!places_at(nvtx_file, range.record->name).empty())
      threads[{range.record->pid, range.record->thread}].ranges.push_back(&range);
  }
  ThreadSegments segments;
  for (auto& [key, records] : threads) {
    std::ranges::stable_sort(records.samples, {}, &trace::Sample::time);
    segments[key] = SegmentBuilder(timeline, key.first, std::move(records)).build();
  }
  return segments;
}

trace::TextList Sampling::variables_of(int pid) const {
  auto process = processes.find(pid);
  for (size_t steps = 0; process != processes.end() && steps < processes.size(); ++steps) {
    if (!process->second->python.empty()) return process->second->variables;
    process = processes.find(process->second->parent);
  }
  return {};
}

Segments clipped(const Segments& segments, Nanos start, Nanos end) {
  if (start >= end) return {};
  const auto from = std::ranges::upper_bound(segments, start, {}, &Segment::end);
  Segments part(from, std::ranges::lower_bound(from, segments.end(), end, {}, &Segment::start));
  for (Segment& each : part) {
    each.start = std::max(each.start, start);
    each.end = std::min(each.end, end);
  }
  return part;
}

}  // namespace jitprobe::analysis
