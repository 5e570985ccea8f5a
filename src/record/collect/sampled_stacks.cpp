#include "record/collect/sampled_stacks.h"

#include "support/views.h"

namespace jitprobe::collect {
namespace {

struct FrameInTree {
  SampledFrame frame;
  uint64_t parent;
};

std::map<uint64_t, FrameInTree> read_tree_of_frames(const trace::Trace& trace) {
  std::map<uint64_t, const trace::Code*> codes;
  for (const trace::Code* code : trace.all<trace::Code>()) codes[code->id] = code;
  std::map<uint64_t, FrameInTree> tree;
  for (const trace::Frames* added : trace.all<trace::Frames>()) {
    uint64_t parent = added->parent;
    uint64_t id = added->id;
    for (trace::Text rest = added->chain; !rest.empty() && parent < id; parent = id++) {
      trace::Text line = next_field(rest, ' ');
      const trace::Code* code = codes[parse_number<uint64_t>(next_field(line, ':')).value_or(0)];
      tree[id] = {{code, parse_number<int>(line).value_or(0)}, parent};
    }
  }
  return tree;
}

}  // namespace

std::vector<TimedSample> timed_samples(const trace::Trace& trace) {
  const auto ends = trace.all<trace::SamplingEnd>();
  std::vector<TimedSample> samples;
  std::map<std::pair<int, int>, size_t> latest;
  for (const trace::Sample* sample : trace.all<trace::Sample>()) {
    const auto [before, is_first] =
        latest.try_emplace({sample->pid, sample->thread}, samples.size());
    if (!is_first) {
      TimedSample& ended = samples[std::exchange(before->second, samples.size())];
      ended.duration = sample->time - ended.sample->time;
    }
    samples.push_back({sample, ends.empty() ? Nanos{} : ends.back()->time - sample->time});
  }
  return samples;
}

std::vector<SampledStack> sampled_python_stacks(const trace::Trace& trace) {
  std::map<uint64_t, Nanos> times;
  for (const auto& [sample, duration] : timed_samples(trace)) times[sample->stack] += duration;
  const auto tree = read_tree_of_frames(trace);
  std::vector<SampledStack> stacks;
  for (const auto& [id, time] : times) {
    SampledStack stack{.time = time};
    for (auto at = tree.find(id); at != tree.end(); at = tree.find(at->second.parent)) {
      const SampledFrame& frame = at->second.frame;
      if (frame.code != nullptr && frame.code->binary.empty()) stack.frames.push_back(frame);
    }
    std::ranges::reverse(stack.frames);
    if (!stack.frames.empty()) stacks.push_back(std::move(stack));
  }
  return stacks;
}

}  // namespace jitprobe::collect
