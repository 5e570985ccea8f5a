#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

using trace::Awaited;
using Threads = std::vector<const trace::StuckThread*>;

// By process, those of its last such look, unless one of them has moved since.
std::map<int, Threads> find_stuck_threads(const SampledStart& start) {
  std::map<int, Threads> stuck;
  for (const auto* thread : start.timeline.trace->all<trace::StuckThread>()) {
    Threads& threads = stuck[thread->pid];
    if (!threads.empty() && threads.front()->time != thread->time) threads.clear();
    threads.push_back(thread);
  }
  const Nanos end = start.start.end.time - std::chrono::milliseconds(100);
  for (const trace::Sample* sample : start.timeline.sampling.samples) {
    const auto found = stuck.find(sample->pid);
    if (found != stuck.end() && sample->time > found->second.front()->time && sample->time < end &&
        std::ranges::count(found->second, sample->thread, &trace::StuckThread::thread) != 0)
      stuck.erase(found);
  }
  return stuck;
}

// The innermost frame that does more than wait.
FrameIndex waiting_frame(const CallStacks& stacks, FrameIndex index) {
  const auto only_waits = [](const trace::Code& code) {
    const Text name = base_name(code.binary.empty() ? code.file : code.binary);
    return name.starts_with("ld-linux") || name.starts_with("libjitprobe_") ||
           is_listed(first(name, name.find('.')), "libc libpthread libdl libstdc++ threading") ||
           code.function.starts_with("std::") || code.function.starts_with("__gthread");
  };
  while (index != 0 && only_waits(*stacks[index].code)) index = stacks[index].parent;
  return index;
}

std::string describe_place(const CallStacks& stacks, FrameIndex stack) {
  const FrameIndex frame = waiting_frame(stacks, stack);
  if (frame == 0) return "";
  // The functions inside a library may have no names, but the one that entered there has.
  FrameIndex named = frame;
  for (FrameIndex outer = frame; outer != 0 && stacks[named].code->function.empty() &&
                                 stacks[outer].code->binary == stacks[frame].code->binary;
       outer = stacks[outer].parent)
    named = outer;
  std::vector<std::string> parts;
  if (!stacks[named].code->binary.empty()) parts.push_back("in " + stacks.function_of(named));
  if (stacks[named].line != 0) parts.push_back("at " + short_place(stacks.place_of(named)));
  if (const FrameIndex own = stacks[frame].own; own != 0 && own != named)
    parts.push_back("under " + short_place(stacks.place_of(own)));
  return format(", {},", join(parts, " "));
}

std::string describe_wait(const trace::StuckThread& thread, const std::string& holder) {
  const std::string in_file = thread.lock.empty() ? "" : format(" of {}", base_name(thread.lock));
  switch (thread.awaited) {
    case Awaited::loaders_lock:
      return format("waits for the loader's lock, which {} holds", holder);
    case Awaited::mutex:
      return format("waits for a mutex{}, which {} holds", in_file, holder);
    case Awaited::initialisation:
      return format("waits for a one-time initialisation{}, which {} is running", in_file, holder);
    case Awaited::thread_end:
      return format("waits for {} to end", holder);
    case Awaited::wake_up:
      break;
  }
  return "waits for a lock or a signal that no thread is left to give";
}

size_t count_threads_of_parent(const Sampling& sampling, const trace::StuckThread& thread) {
  const auto process = sampling.processes.find(thread.pid);
  if (process == sampling.processes.end()) return 0;
  std::set<int> threads;
  for (const trace::Sample* sample : sampling.samples) {
    if (sample->pid == process->second->parent && sample->time <= thread.time)
      threads.insert(sample->thread);
  }
  return threads.size();
}

void advise_after_fork(const SampledStart& start, const trace::StuckThread& thread,
                       Finding& finding) {
  const Sampling& sampling = start.timeline.sampling;
  const size_t count = count_threads_of_parent(sampling, thread);
  finding.title = "a forked child waits for a thread that only its parent has";
  finding.evidence += format(" A fork copies only the thread that calls it{}.",
                             count > 1 ? format(", and the parent had {}", count) : "");
  finding.fix = {
      "start the child with exec, as with multiprocessing's start method \"spawn\", or "
      "fork before the parent starts its threads."};
  const FrameIndex frame = waiting_frame(sampling.stacks, sampling.stacks.find(thread.stack));
  if (frame != 0 && base_name(sampling.stacks[frame].code->binary).starts_with("libgomp")) {
    finding.fix.advice += " Or keep OpenMP from starting its pool:";
    finding.fix.commands = {"export OMP_NUM_THREADS=1"};
    finding.fix.risk = "with one thread, work on the CPU is slower.";
  }
}

void advise_on_loaders_lock(const SampledStart& start, const trace::StuckThread& waiter,
                            Finding& finding) {
  Text library;
  for (const Span& span : start.timeline.spans) {
    if (span.kind == SpanKind::library_construct && span.unfinished &&
        span.thread == waiter.holder && start.timeline.processes[span.process].pid == waiter.pid)
      library = span.owner;
  }
  if (!library.empty()) {
    finding.owner = library;
    finding.evidence +=
        format(" The loader holds its lock while the constructors of {} run.", base_name(library));
  }
  finding.fix = {
      format("move that work out of the constructors of {}, into a function that is "
             "called after dlopen. Or load it before the other thread starts.",
             library.empty() ? "the library" : base_name(library))};
}

Finding deadlock_finding(const SampledStart& start, const Threads& threads) {
  const Sampling& sampling = start.timeline.sampling;
  const trace::StuckThread& any = *threads.front();
  const auto process = sampling.processes.find(any.pid);
  const int main_thread = process == sampling.processes.end() ? 0 : process->second->main_thread;
  const auto name_thread = [&](int id, Text the) {
    if (std::ranges::count(threads, id, &trace::StuckThread::thread) == 0)
      return std::string("a thread that is not there");
    return id == main_thread ? format("{} main thread", the)
                             : format("{}hread {}", the.front(), id);
  };
  Finding finding{
      .id = FindingId::deadlock,
      .kind = Finding::Kind::failure,
      .title = threads.size() == 1 ? "a thread waits for itself"
                                   : format("{} threads wait for each other", threads.size()),
      .fix = {"have all threads take these locks in one order, and hold none while they wait for "
              "another thread."}};
  std::vector<std::string> sentences;
  if (any.pid != sampling.root()) sentences.push_back(format("This is in the child {}.", any.pid));
  for (const trace::StuckThread* thread : threads) {
    const FrameIndex stack = sampling.stacks.find(thread->stack);
    sentences.push_back(format("{}{} {}.", name_thread(thread->thread, "The"),
                               describe_place(sampling.stacks, stack),
                               describe_wait(*thread, thread->holder == thread->thread
                                                          ? "it itself"
                                                          : name_thread(thread->holder, "the"))));
    if (finding.where.empty()) finding.where = sampling.stacks.place_of(sampling.stacks[stack].own);
  }
  finding.evidence = join(sentences, " ");
  finding.owner = finding.where.empty() ? std::string(unknown_owner) : finding.where;
  const auto waits_for_nobody = [&](const trace::StuckThread* thread) {
    return std::ranges::count(threads, thread->holder, &trace::StuckThread::thread) == 0;
  };
  const auto orphan = std::ranges::find_if(threads, waits_for_nobody);
  const auto loader =
      std::ranges::find(threads, Awaited::loaders_lock, &trace::StuckThread::awaited);
  if (any.is_in_fork && orphan != threads.end()) {
    advise_after_fork(start, **orphan, finding);
  } else if (loader != threads.end()) {
    advise_on_loaders_lock(start, **loader, finding);
  }
  finding.is_owner_in_evidence = true;
  return finding;
}

Findings find_deadlock(const SampledStart& start) {
  if (start.start.outcome == StartOutcome::ready) return {};
  std::map<int, Threads> stuck = find_stuck_threads(start);
  // A lone thread whose parent had no others has lost nobody, and may be waiting for a signal.
  std::erase_if(stuck, [&start](const auto& each) {
    const trace::StuckThread& thread = *each.second.front();
    return each.second.size() == 1 && thread.awaited == Awaited::wake_up &&
           count_threads_of_parent(start.timeline.sampling, thread) < 2;
  });
  if (stuck.empty()) return {};
  // A pool's children all hang alike.
  return {deadlock_finding(start, stuck.begin()->second)};
}

}  // namespace

const FindingType catalogue::deadlock{
    .name = "deadlock",
    .meaning =
        "Threads wait for each other, or a forked child waits for a thread that only its parent "
        "has. The wait cannot end.",
    .advice = "The finding has each thread's function and lock. No time-out or faster disk helps.",
    .activity_rule = find_deadlock,
    .is_outside_cuda = true};

}  // namespace jitprobe::analysis
