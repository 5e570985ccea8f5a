#include "record/sample/stuck_threads.h"

#include <set>

#include "os/files.h"
#include "os/process/memory.h"
#include "os/process/proc.h"
#include "support/pattern.h"
#include "support/views.h"

namespace jitprobe::sample {
namespace {

using trace::Awaited;
using Waiting = std::vector<WaitingThread>;

// The start of glibc's pthread_mutex_t.
struct Mutex {
  uint32_t lock;
  uint32_t count;
  int32_t owner;
  uint32_t users;
  uint32_t kind;
};

int owner_of_mutex(int pid, const os::FutexWait& wait) {
  constexpr uint32_t locked_with_waiters = 2;
  constexpr uint32_t kind_and_elision_bits = 0x303;
  constexpr int32_t largest_thread_id = 1 << 22;
  if (wait.value != locked_with_waiters) return 0;
  const auto mutex = os::read_value<Mutex>(pid, wait.address);
  const bool is_mutex = mutex && mutex->lock == locked_with_waiters && mutex->users != 0 &&
                        (mutex->kind & ~kind_and_elision_bits) == 0 && mutex->owner > 0 &&
                        mutex->owner <= largest_thread_id;
  return is_mutex ? mutex->owner : 0;
}

// The thread that runs an initialisation has its address on its stack, to mark it done.
int runner_of_initialisation(int pid, const os::FutexWait& wait, const Waiting& waiting) {
  constexpr uint32_t guard_with_waiters = 0x10100;
  constexpr size_t stack_bytes = 65536;
  const bool is_once_in_progress = (wait.value & 3U) == 1;
  if (!is_once_in_progress && wait.value != guard_with_waiters) return 0;
  const std::string_view address(reinterpret_cast<const char*>(&wait.address), sizeof wait.address);
  for (const WaitingThread& other : waiting) {
    if (other.call->endless_wait->address != wait.address &&
        find_bytes(os::read_memory(pid, other.call->stack_pointer, stack_bytes), address) !=
            std::string_view::npos)
      return other.own_id;
  }
  return 0;
}

void find_holder(int pid, WaitingThread& thread, const Waiting& waiting) {
  const os::FutexWait& wait = *thread.call->endless_wait;
  if (thread.joined_thread != 0) {
    thread.awaited = Awaited::thread_end;
    thread.holder = thread.joined_thread;
  } else if (const int owner = owner_of_mutex(pid, wait)) {
    thread.awaited = base_name(file_of_lock(pid, thread)).starts_with("ld-linux")
                         ? Awaited::loaders_lock
                         : Awaited::mutex;
    thread.holder = owner;
  } else if (const int runner = runner_of_initialisation(pid, wait, waiting)) {
    thread.awaited = Awaited::initialisation;
    thread.holder = runner;
  }
}

// The thread, the one that it waits for, and so on; and whether that leads back to it.
std::pair<Waiting, bool> follow_holders(const WaitingThread& start, const Waiting& waiting) {
  Waiting chain{start};
  while (true) {
    const auto next = std::ranges::find(waiting, chain.back().holder, &WaitingThread::own_id);
    if (next == waiting.end()) return {chain, false};
    if (std::ranges::count(chain, next->own_id, &WaitingThread::own_id) != 0)
      return {chain, next->own_id == start.own_id};
    chain.push_back(*next);
  }
}

// The driver's threads wait for the GPU, and wake none of the program's locks.
bool is_drivers_thread(int pid, int id) {
  return os::read_small_file(os::ThreadId{pid, id}.file("comm")).starts_with("cuda");
}

bool is_for_lock(const WaitingThread& thread) {
  return thread.awaited == Awaited::mutex || thread.awaited == Awaited::loaders_lock;
}

}  // namespace

std::string file_of_lock(int pid, const WaitingThread& thread) {
  const uint64_t address = thread.call->endless_wait->address;
  for (const os::Mapping& mapping : os::file_mappings_of(pid)) {
    if (address >= mapping.begin && address < mapping.end) return mapping.path;
  }
  return "";
}

Waiting find_stuck_threads(int pid, Waiting waiting, const std::vector<int>& others) {
  for (WaitingThread& thread : waiting) find_holder(pid, thread, waiting);
  for (const WaitingThread& thread : waiting) {
    if (auto [chain, is_cycle] = follow_holders(thread, waiting); is_cycle) return chain;
  }
  // Without a cycle, it takes all threads waiting. An idle program's do too, but not for locks.
  const auto main_thread = std::ranges::find(waiting, pid, &WaitingThread::id);
  if (main_thread == waiting.end()) return {};
  const bool is_orphaned =
      others.empty() && !main_thread->is_at_python_event && os::is_fork_without_exec(pid);
  if (!is_orphaned && std::ranges::none_of(waiting, is_for_lock) &&
      std::ranges::count_if(waiting, &WaitingThread::is_at_python_lock) < 2)
    return {};
  if (!std::ranges::all_of(others, [pid](int id) { return is_drivers_thread(pid, id); })) return {};
  std::set<int> members;
  for (const WaitingThread& thread : waiting) {
    if (!is_for_lock(thread) && !thread.is_at_python_lock && !(is_orphaned && thread.id == pid))
      continue;
    for (const WaitingThread& each : follow_holders(thread, waiting).first) members.insert(each.id);
  }
  std::erase_if(waiting, [&](const WaitingThread& each) { return !members.contains(each.id); });
  return waiting;
}

}  // namespace jitprobe::sample
