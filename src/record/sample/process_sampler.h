// Looks at the threads of one process, and records each whose doing has changed.
#pragma once

#include <map>

#include "os/process/cpu_samples.h"
#include "record/sample/program_view.h"
#include "record/sample/read_watch.h"

namespace jitprobe::sample {

// What the samplers of all processes share.
struct SharedTables {
  PendingRecords records;
  StackTable stacks{records};
  NativeFiles files;
  os::Affinity own_affinity = os::affinity_of(0);
  std::set<std::string> awaited_files;
};

struct Look {
  uint64_t number;
  Nanos previous;
  Nanos present;
  bool is_slow = false;  // Start-up is over (Sampler::slow_down).

  // The best guess for when something that this look finds has happened.
  Nanos midpoint() const { return previous + (present - previous) / 2; }
};

class ProcessSampler {
 public:
  // `home_namespace` is as in trace::process_key.
  ProcessSampler(int pid, uint64_t home_namespace, SharedTables& shared);

  // Adds the children that it finds. False once the process is gone.
  bool look(const Look& look, std::vector<int>& children);

  // Records what the next look would have: that the process has ended, and what it has read.
  void finish(const Look& look);

 private:
  struct Observation {
    trace::ThreadState state = trace::ThreadState::gone;
    uint64_t stack = 0;
    std::string call;
    std::string object;
    bool is_collecting = false;
    bool polls = false;
    bool is_from_memory = false;
    int joined_thread = 0;
    os::Affinity pinning;

    bool operator==(const Observation&) const = default;
  };

  struct Thread {
    int own_id = 0;
    Observation recorded;
    os::ScheduleCounters schedule;
    os::ReadCounters reads;
    uint64_t unrecorded_bytes = 0;
    ReadWatch read_watch;
    Nanos last_read{};
    Nanos unrecorded_queueing{};
    Nanos last_look{};
    uint64_t idle_looks = 0;
    int wakes = 0;  // In its present wait.
    Stack python_stack;
    Stack native_frames;  // Those below it.
    std::unique_ptr<os::CpuSamples> cpu_samples;
    std::optional<os::BlockingCall> endless_call;  // That only another of its threads can end.
    Nanos last_move{};
  };

  bool follow_living_thread();
  void list_threads(const Look& look);
  bool look_at(int id, Thread& thread, const Look& look, std::vector<int>& children);
  std::optional<os::BlockingCall> read_call(int id);
  void tell_running_apart(int id, Thread& thread, Nanos elapsed, Nanos queued, Observation& seen);
  std::optional<os::StackSnapshot> snapshot_of_running(int id, Thread& thread);
  std::optional<Stack> read_python_stack(PythonReader& python, const Thread& thread);
  uint64_t read_stack(int id, Thread& thread, const os::BlockingCall& call, Observation& seen);
  uint64_t read_python_stack_only(Thread& thread);
  void read_native_frames(Thread& thread, const os::StackSnapshot& snapshot, bool has_stayed);
  void count_ranks(const RankMeeting& meeting, Nanos present);
  void look_for_deadlock(const Look& look);
  void record(Thread& thread, Observation seen, Nanos time);

  int pid_;
  int living_thread_ = pid_;  // Through which its memory and files are read.
  bool has_lost_thread_ = false;
  int own_pid_;
  int key_;
  int parent_key_ = 0;
  uint64_t home_namespace_;
  SharedTables& shared_;
  uint64_t program_id_ = 0;
  std::optional<ProgramView> program_;
  std::map<int, Thread> threads_;
  std::map<int, PythonThread> python_threads_;
  Nanos next_count_of_ranks_{};
  std::optional<uint64_t> connected_ranks_;
  // How many threads waited and how many did not, and when the last wait began.
  std::tuple<size_t, size_t, Nanos> checked_waits_;
  bool has_python_threads_ = false;  // They are read once in each look.
};

}  // namespace jitprobe::sample
