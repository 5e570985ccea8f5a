#include "record/sample/process_sampler.h"

#include "os/file_status.h"
#include "os/process/proc.h"
#include "record/sample/stuck_threads.h"
#include "support/text.h"
#include "trace/process_key.h"

namespace jitprobe::sample {
namespace {

using namespace std::chrono_literals;
using trace::ThreadState;

int key_of(int pid, uint64_t home_namespace) {
  const uint64_t own = os::pid_namespace_of(format("/proc/{}/ns/pid", pid).c_str());
  return own == home_namespace || own == 0
             ? pid
             : trace::process_key(os::innermost_id_of({pid, pid}), own, home_namespace);
}

bool is_on_a_core_or_disk(ThreadState state) {
  return state == ThreadState::running || state == ThreadState::queued ||
         state == ThreadState::reading;
}

os::StackSnapshot snapshot_of_blocked(int id, const os::BlockingCall& call) {
  constexpr size_t stack_bytes = 32768;
  return {call.program_counter, call.stack_pointer, std::nullopt,
          os::read_memory(id, call.stack_pointer, stack_bytes)};
}

}  // namespace

ProcessSampler::ProcessSampler(int pid, uint64_t home_namespace, SharedTables& shared)
    : pid_(pid),
      own_pid_(os::innermost_id_of({pid, pid})),
      key_(key_of(pid, home_namespace)),
      home_namespace_(home_namespace),
      shared_(shared) {}

// After pthread_exit in the main thread, the process is read through another. One that exits looks
// the same for a moment, so the first look that finds it so only waits. False once it is gone.
bool ProcessSampler::follow_living_thread() {
  const int living = os::living_thread_of(pid_);
  if (living == pid_) return false;
  if (std::exchange(has_lost_thread_, !has_lost_thread_)) {
    living_thread_ = living;
    program_.reset();
  }
  return true;
}

bool ProcessSampler::look(const Look& look, std::vector<int>& children) {
  const auto status = os::status_of(os::ThreadId{pid_, living_thread_});
  if (!status && follow_living_thread()) return true;
  if (!status) {
    for (auto& [id, thread] : threads_) record(thread, {}, look.midpoint());
    return false;
  }
  if (!program_) parent_key_ = key_of(status->parent, home_namespace_);
  if (status->program != 0 && std::exchange(program_id_, status->program) != status->program)
    program_.reset();
  ProgramView& program = program_ ? *program_ : program_.emplace(living_thread_, shared_.files);
  has_python_threads_ = false;
  // A perf event interrupts its thread whether or not anyone looks.
  if (look.is_slow) {
    for (auto& [id, thread] : threads_) thread.cpu_samples.reset();
  }
  const bool is_main_busy = threads_.contains(pid_) && threads_[pid_].idle_looks == 0;
  if (is_main_busy || threads_.empty() || look.number % 16 == 0)
    program.refresh(look.present, look.is_slow ? 10s : 250ms);
  if (status->thread_count != threads_.size() || look.number % 16 == 0) list_threads(look);

  // While the main thread works, nobody is waiting for a thread that has long been idle.
  const bool skips_idle = is_main_busy && is_on_a_core_or_disk(threads_[pid_].recorded.state);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    auto& [id, thread] = *entry;
    const bool is_skipped =
        skips_idle && thread.idle_looks > 4 && (look.number + static_cast<uint64_t>(id)) % 8 != 0;
    entry = is_skipped || look_at(id, thread, look, children) ? std::next(entry)
                                                              : threads_.erase(entry);
  }
  if (!look.is_slow && !skips_idle) look_for_deadlock(look);
  if (program.take_change())
    program.add_record({.pid = key_, .parent = parent_key_, .main_thread = own_pid_},
                       shared_.records);
  return true;
}

void ProcessSampler::finish(const Look& look) {
  const bool has_ended = !os::is_running(pid_);
  for (auto& [id, thread] : threads_) {
    if (has_ended) {
      record(thread, {}, look.midpoint());
    } else if (thread.unrecorded_bytes != 0) {
      record(thread, std::exchange(thread.recorded, {}), thread.last_look);
    }
  }
}

void ProcessSampler::list_threads(const Look& look) {
  for (const int id : os::threads_of(pid_)) {
    const auto [entry, is_new] = threads_.try_emplace(id);
    if (!is_new) continue;
    entry->second.own_id = own_pid_ == pid_ ? id : os::innermost_id_of({pid_, id});
    entry->second.last_look = look.previous;
  }
}

std::optional<os::BlockingCall> ProcessSampler::read_call(int id) {
  auto call = program_->calls.read({pid_, id});
  if (call && call->state == ThreadState::running) return call;
  const auto status = os::status_of(os::ThreadId{pid_, id});
  if (!status) return std::nullopt;
  if (!call) {
    program_->note_refused_calls();
    call = {status->state == 'R' ? ThreadState::running : ThreadState::blocked};
  }
  if (status->state == 'T' || status->state == 't') call->state = ThreadState::stopped;
  return call;
}

// False if the thread is gone.
bool ProcessSampler::look_at(int id, Thread& thread, const Look& look, std::vector<int>& children) {
  const os::ScheduleCounters before =
      std::exchange(thread.schedule, os::schedule_counters_of({pid_, id}));
  const Nanos elapsed = look.present - std::exchange(thread.last_look, look.present);
  const ThreadState was = thread.recorded.state;
  if (thread.schedule == before && before.turns != 0 && was != ThreadState::running &&
      was != ThreadState::queued) {
    ++thread.idle_looks;
    return true;
  }
  thread.idle_looks = 0;
  thread.last_move = look.present;
  thread.endless_call.reset();
  const auto call = read_call(id);
  if (!call && id == pid_ && living_thread_ != pid_) {
    // A main thread that has exited alone in effect waits for all others.
    record(thread, {.state = ThreadState::futex, .call = "pthread_exit"}, look.midpoint());
    return true;
  }
  if (!call) {
    record(thread, {}, look.midpoint());
    return false;
  }
  std::ranges::copy(os::children_of(os::ThreadId{pid_, id}), std::back_inserter(children));

  Observation seen{.state = call->state, .call = call->name, .object = call->object};
  const bool is_first = was == ThreadState::gone;
  if (!look.is_slow) {
    tell_running_apart(id, thread, is_first ? Nanos{} : elapsed,
                       thread.schedule.queued - before.queued, seen);
  }
  const auto is_joined = [&call](const auto& other) {
    return other.second.own_id == call->joined_thread;
  };
  if (call->joined_thread != 0 && std::ranges::any_of(threads_, is_joined))
    seen.joined_thread = call->joined_thread;
  if (call->endless_wait && (call->endless_wait->is_private || seen.joined_thread != 0))
    thread.endless_call = call;
  if (seen.state == ThreadState::running || seen.state == ThreadState::queued) {
    if (const os::Affinity affinity = os::affinity_of(id); affinity != shared_.own_affinity)
      seen.pinning = affinity;
  }
  seen.stack = look.is_slow ? read_python_stack_only(thread) : read_stack(id, thread, *call, seen);
  if (shared_.files.is_held_up()) thread.schedule.turns = 0;  // So the next look tries again.
  if (seen.state == ThreadState::lock) shared_.awaited_files.insert(seen.object);

  const bool is_same_wait =
      !is_on_a_core_or_disk(was) && seen.state == was && seen.stack == thread.recorded.stack;
  thread.wakes = is_same_wait ? thread.wakes + 1 : 0;
  seen.polls = thread.wakes >= 2 && thread.schedule.turns != 0;
  record(thread, std::move(seen), is_first ? look.previous : look.midpoint());
  return true;
}

// The kernel calls a thread running that waits for a core, or that copies a file as it arrives.
void ProcessSampler::tell_running_apart(int id, Thread& thread, Nanos elapsed, Nanos queued,
                                        Observation& seen) {
  constexpr double storage_bytes_a_second = 20e6;
  constexpr double cached_bytes_a_second = 400e6;
  const os::ReadCounters before = std::exchange(thread.reads, os::read_counters_of({pid_, id}));
  // What happened to the files during a pause in reading says nothing about the next read.
  if (thread.last_look - thread.last_read > elapsed * 4) thread.read_watch = {};
  if (seen.state == ThreadState::reading && !seen.object.empty())
    thread.read_watch.note_call(seen.object);
  if (elapsed <= Nanos{}) return;
  const uint64_t by_calls =
      thread.reads.by_calls - std::min(before.by_calls, thread.reads.by_calls);
  const uint64_t from_storage =
      thread.reads.from_storage - std::min(before.from_storage, thread.reads.from_storage);
  const double seconds = to_seconds(elapsed);
  if (seen.state == ThreadState::running &&
      (static_cast<double>(from_storage) > storage_bytes_a_second * seconds ||
       static_cast<double>(by_calls) > cached_bytes_a_second * seconds)) {
    seen.state = ThreadState::reading;
    seen.is_from_memory = static_cast<double>(from_storage) <= storage_bytes_a_second * seconds;
  }
  if (seen.state == ThreadState::reading || thread.recorded.state == ThreadState::reading)
    thread.unrecorded_bytes += std::max(by_calls, from_storage);
  if (seen.state == ThreadState::reading) thread.last_read = thread.last_look;
  if (seen.state == ThreadState::reading && seen.object.empty()) {
    const bool is_by_faults = by_calls <= from_storage / 2;
    seen.object = is_by_faults ? thread.read_watch.file_read_by_faults(id)
                               : thread.read_watch.file_read_by_calls(id);
    // A page fault also blocks on the process's own memory map, with no file behind it.
    if (seen.call.empty() && thread.unrecorded_bytes == 0) seen.state = ThreadState::running;
  }

  // Time in the queue is known only as a sum, so it is paid off in whole samples.
  thread.unrecorded_queueing = std::min(thread.unrecorded_queueing + queued, elapsed * 16);
  if (seen.state != ThreadState::running) {
    thread.unrecorded_queueing = {};
  } else if (thread.unrecorded_queueing >= elapsed) {
    thread.unrecorded_queueing -= elapsed;
    seen.state = ThreadState::queued;
  }
}

std::optional<os::StackSnapshot> ProcessSampler::snapshot_of_running(int id, Thread& thread) {
  // The machine's first perf event takes the kernel some milliseconds to set up.
  constexpr Nanos least_work = 50ms;
  constexpr long most_events = 8;  // Each locks some memory.
  const auto has_event = [](const auto& entry) { return entry.second.cpu_samples != nullptr; };
  if (!thread.cpu_samples && thread.schedule.on_cpu >= least_work &&
      (id == pid_ || std::ranges::count_if(threads_, has_event) < most_events)) {
    thread.cpu_samples = std::make_unique<os::CpuSamples>(id, 7ms);
    if (const int error = thread.cpu_samples->error(); error != 0 && error != ESRCH)
      program_->note_refused_perf(error);
  }
  return thread.cpu_samples ? thread.cpu_samples->newest() : std::nullopt;
}

// A frame that returns or yields while it is read cuts the stack short. So a stack counts only if
// it has the same outermost function as the one before it. Empty if the thread runs no Python.
std::optional<Stack> ProcessSampler::read_python_stack(PythonReader& python, const Thread& thread) {
  const auto root_of = [](const Stack& stack) { return stack.empty() ? 0 : stack.front().code; };
  std::vector<uint64_t> other_roots;
  for (int tries = 0; tries < 4; ++tries) {
    if (tries != 0 || !std::exchange(has_python_threads_, true))
      python_threads_ = python.threads(own_pid_);
    auto stack = python.stack_of(python_threads_[thread.own_id], shared_.stacks);
    if (!stack) continue;
    if (root_of(*stack) == root_of(thread.python_stack) ||
        std::ranges::count(other_roots, root_of(*stack)) == 2)
      return stack;
    other_roots.push_back(root_of(*stack));
  }
  return std::nullopt;
}

uint64_t ProcessSampler::read_python_stack_only(Thread& thread) {
  PythonReader* python = program_->python();
  if (python == nullptr) return 0;
  if (auto stack = read_python_stack(*python, thread)) thread.python_stack = std::move(*stack);
  return shared_.stacks.stack_id(thread.python_stack);
}

// Unwinding reads the tables of each library on the stack, and PyTorch's are huge. So that is done
// only for a call that lasts, and never for the libraries' constructors in an import.
void ProcessSampler::read_native_frames(Thread& thread, const os::StackSnapshot& snapshot,
                                        bool has_stayed) {
  const bool unwinds = has_stayed && !shared_.stacks.is_importing(thread.python_stack);
  if (auto frames = program_->space.frames_below_python(snapshot, unwinds, shared_.stacks))
    thread.native_frames = std::move(*frames);
}

uint64_t ProcessSampler::read_stack(int id, Thread& thread, const os::BlockingCall& call,
                                    Observation& seen) {
  const bool is_running = call.state == ThreadState::running;
  PythonReader* python = program_->python();
  const auto snapshot = is_running ? snapshot_of_running(id, thread) : std::nullopt;
  std::optional<Stack> stack = python == nullptr ? Stack() : read_python_stack(*python, thread);
  if (!stack) return thread.recorded.stack;
  if (python != nullptr && python->meeting()) count_ranks(*python->meeting(), thread.last_look);
  const bool has_stayed = std::exchange(thread.python_stack, *stack) == *stack;
  if (!has_stayed || !is_running) thread.native_frames.clear();
  if (!stack->empty()) {
    seen.is_collecting = is_running && python_threads_[thread.own_id].is_collecting;
    if (snapshot) read_native_frames(thread, *snapshot, has_stayed);
    stack->insert(stack->end(), thread.native_frames.begin(), thread.native_frames.end());
    return shared_.stacks.stack_id(*stack);
  }

  // The pools of a Python program's libraries have no line of the user's to show.
  if (python != nullptr && id != pid_) return 0;
  if (is_running) {
    // If it has only just left Python, the snapshot may be from before that.
    const Stack native =
        snapshot && has_stayed ? program_->space.unwind(*snapshot, shared_.stacks) : Stack();
    if (!native.empty()) return shared_.stacks.stack_id(native);
    return is_on_a_core_or_disk(thread.recorded.state) ? thread.recorded.stack : 0;
  }
  const os::StackSnapshot blocked = snapshot_of_blocked(id, call);
  // It may stay in this call for long, and is not looked at again meanwhile.
  if (!program_->space.holds(call.program_counter)) program_->space.refresh();
  return shared_.stacks.stack_id(program_->space.unwind(blocked, shared_.stacks));
}

void ProcessSampler::count_ranks(const RankMeeting& meeting, Nanos present) {
  if (present < next_count_of_ranks_) return;
  next_count_of_ranks_ = present + 500ms;  // The kernel's table of sockets is slow to read.
  const uint64_t connected = meeting.rank == 0 ? os::count_connections(pid_, meeting.port) : 0;
  if (std::exchange(connected_ranks_, connected) != connected)
    shared_.records.add(trace::RankMeeting{key_, meeting.rank, meeting.size, connected});
}

void ProcessSampler::look_for_deadlock(const Look& look) {
  constexpr Nanos shortest_wait = 300ms;
  std::vector<WaitingThread> waiting;
  std::vector<int> others;
  Nanos latest{};
  for (const auto& [id, thread] : threads_) {
    if (!thread.endless_call || look.present - thread.last_move < shortest_wait) {
      others.push_back(id);
      continue;
    }
    const bool is_at_event = shared_.stacks.waits_for_event(thread.python_stack);
    waiting.push_back({id, thread.own_id, &*thread.endless_call, thread.recorded.joined_thread,
                       !thread.python_stack.empty() && !is_at_event, is_at_event});
    latest = std::max(latest, thread.last_move);
  }
  const std::tuple waits(waiting.size(), others.size(), latest);
  if (waiting.empty() || std::exchange(checked_waits_, waits) == waits) return;
  for (const WaitingThread& stuck : find_stuck_threads(pid_, std::move(waiting), others)) {
    const os::StackSnapshot snapshot = snapshot_of_blocked(stuck.id, *stuck.call);
    AddressSpace& space = program_->space;
    space.refresh();
    Stack stack = threads_[stuck.id].python_stack;
    const Stack native =
        stack.empty() ? space.unwind(snapshot, shared_.stacks)
                      : space.frames_below_python(snapshot, true, shared_.stacks).value_or(Stack());
    stack.insert(stack.end(), native.begin(), native.end());
    shared_.records.add(trace::StuckThread{
        look.present, key_, stuck.own_id, stuck.awaited, stuck.holder, file_of_lock(pid_, stuck),
        shared_.stacks.stack_id(stack), os::is_fork_without_exec(pid_)});
  }
}

void ProcessSampler::record(Thread& thread, Observation seen, Nanos time) {
  if (seen == thread.recorded) return;
  shared_.records.add(trace::Sample{
      time, key_, thread.own_id, seen.state, seen.stack, seen.call, seen.object, seen.is_collecting,
      seen.polls, seen.is_from_memory, std::exchange(thread.unrecorded_bytes, 0),
      seen.joined_thread, seen.pinning.cores, seen.pinning.first_core});
  thread.recorded = std::move(seen);
}

}  // namespace jitprobe::sample
