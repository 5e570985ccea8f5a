// timeline/activities/ says what the start was doing at each moment. Each thread's samples, spans
// and driver calls become segments. The critical path is the main thread's segments, and while that
// waits, those of the thread or process that it waits for.
#pragma once

#include <map>
#include <set>

#include "timeline/activities/kind.h"
#include "timeline/activities/stacks.h"

namespace jitprobe::analysis {

// A stretch of time in which one thread did one thing at one line.
struct Segment {
  // Of two threads, the path prefers the one that waits for the earlier of these.
  enum class WaitsFor : uint8_t {
    nothing,  // It works.
    outside,  // A clock, a file, a server or a person.
    peer,     // Another rank, which may be in this run.
    helper,   // Another thread or a child.
  };

  Nanos start{};
  Nanos end{};
  ActivityKind kind = ActivityKind::unknown;
  WaitsFor waits_for = WaitsFor::helper;
  int pid = 0;
  FrameIndex frame = 0;
  FrameIndex where = 0;  // A thread with no line of the user's has that of the one that waits.
  const trace::Sample* sample = nullptr;
  const trace::DriverCalls* calls = nullptr;
  std::optional<size_t> span;
  const Framework* framework = nullptr;
  Stage stage = Stage::none;
  trace::Text range;  // The innermost NVTX range around it that is a known place.
  // Of a wait that no helper's work explains: the child that it is for, or the other thread's
  // stack.
  int awaited_child = 0;
  FrameIndex awaited_thread = 0;
  bool is_cacheable = false;
  bool is_repeated = false;  // It imports what an earlier process of the run has imported.
  bool is_for_cuda = false;  // Its process uses CUDA, or one that waits for it does.
  trace::Text object;        // The file, address or program that it is about.
  double bytes_read_a_second = 0;

  Nanos duration() const { return end - start; }
  bool has_state(trace::ThreadState state) const {
    return sample != nullptr && sample->state == state;
  }
};

// In order of time, with no overlap.
using Segments = std::vector<Segment>;

// What a process is to the program.
struct ProcessRole {
  std::string name;              // "engine", "nvidia-smi -q"
  const Place* place = nullptr;  // That gives the name.
  bool is_spawned = false;       // By Python's multiprocessing, as a new interpreter.
  bool is_noun = true;           // If not, the name is its command or its function.
  Nanos start{};

  std::string in_a_sentence() const { return (is_noun ? "the " : "the child ") + name; }
};

// The records that the segments are made from.
struct Sampling {
  CallStacks stacks;
  std::map<int, const trace::SampledProcess*> processes;  // The last of each.
  std::map<int, ProcessRole> roles;
  std::vector<const trace::Sample*> samples;
  std::vector<const trace::DriverCalls*> calls;
  std::map<std::pair<trace::Text, trace::Text>, FrameIndex> call_sites;
  std::vector<const trace::Retry*> retries;
  std::map<trace::Text, std::vector<const trace::AwaitedFile*>> awaited_files;
  std::vector<const trace::FrameworkCache*> caches;
  std::set<trace::Text> source_words;
  const trace::SamplingEnd* end = nullptr;

  // A trace's first sample is of the target.
  int root() const { return samples.empty() ? 0 : samples.front()->pid; }

  // Only Python's are recorded, and a compiler that it starts has the same.
  trace::TextList variables_of(int pid) const;
};

// The part of `segments` that lies between the two times.
Segments clipped(const Segments& segments, Nanos start, Nanos end);

}  // namespace jitprobe::analysis
