#include "findings/failures/failure.h"

#include "support/output/last_error.h"
#include "support/text.h"
#include "timeline/endings.h"
#include "trace/signals.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;

struct BadEnd {
  Nanos time{};
  int status = 0;
  int signal = 0;
};

// Not one by a signal that only asks it to end.
std::optional<BadEnd> bad_end_of(const Timeline& timeline, const Process& process) {
  const trace::Exit* exit = timeline.target_exit;
  BadEnd end;
  if (exit != nullptr && exit->pid == process.pid && process.end == exit->time)
    end = {exit->time, exit->status, exit->signal};
  if (const trace::ChildEnd* child = process.bad_end)
    end = {child->time, child->status, child->signal};
  const bool was_stopped = std::ranges::any_of(timeline.marks, [&](const trace::Mark* mark) {
    return mark->cause != trace::Cause::until && mark->time <= end.time;
  });
  const bool is_bad =
      end.status != 0 || trace::is_crash(end.signal) || end.signal == trace::kill_signal;
  return is_bad && !was_stopped ? std::optional(end) : std::nullopt;
}

bool descends_from(const Timeline& timeline, const Process& process, const Process& ancestor) {
  for (auto above = process.parent; above; above = timeline.processes[*above].parent) {
    if (&timeline.processes[*above] == &ancestor) return process.pid != ancestor.pid;
  }
  return false;
}

// Programs run many children that may fail, so the parent has to show that this one mattered.
const Process* find_failed_child(const Timeline& timeline, const Process& parent) {
  constexpr int status_of_signal_0 = 128;
  // torchrun gives the other ranks 30 s to end.
  constexpr Nanos longest_clean_up = 40s;
  const auto own_end = bad_end_of(timeline, parent);
  const trace::ProcessError* error = last_error_of(timeline, parent);
  const bool blames = error != nullptr && error->blames_child;
  if (!own_end || own_end->signal != 0 ||
      (!blames && error != nullptr && !error->exception.empty()))
    return nullptr;
  const Process* found = nullptr;
  std::tuple<bool, bool, Nanos> best{};
  for (const Process& child : timeline.processes) {
    const auto end = bad_end_of(timeline, child);
    if (!end || end->time > own_end->time || !descends_from(timeline, child, parent)) continue;
    const bool is_passed_on =
        own_end->status == (end->signal == 0 ? end->status : status_of_signal_0 + end->signal) &&
        own_end->time - end->time < 2s &&
        (error == nullptr || error->time < end->time || end->signal != 0);
    if (!is_passed_on && !(blames && own_end->time - end->time < longest_clean_up)) continue;
    // Of several ranks, the first to raise is the cause. Of a script's commands it is the one that
    // raised or crashed, or else ran longest, since those that clean up after it may fail too.
    const trace::ProcessError* its_error = last_error_of(timeline, child);
    const bool has_raised = its_error != nullptr && !its_error->exception.empty();
    const std::tuple rank(has_raised || trace::is_crash(end->signal) || child.uses_cuda(),
                          has_raised && blames,
                          has_raised && blames ? -its_error->time
                          : blames             ? end->time
                                               : end->time - child.begin);
    if (found == nullptr || rank > best) std::tie(found, best) = std::pair(&child, rank);
  }
  return found;
}

// Such as a worker that died, while its parent still waits for it.
const Process* find_error_before_hang(const Timeline& timeline) {
  const Process* found = nullptr;
  Nanos latest{};
  for (const Process& process : timeline.processes) {
    const trace::ProcessError* error = last_error_of(timeline, process);
    const auto end = bad_end_of(timeline, process);
    const bool has_raised = error != nullptr && !error->exception.empty();
    if (!has_raised && !(end && (end->signal != 0 || process.uses_cuda()))) continue;
    const Nanos time = has_raised ? error->time : end->time;
    const auto is_progress = [time](const Span& span) {
      return span.start > time + 1s && (is_library_span(span.kind) || is_driver_call(span.kind));
    };
    if (time > latest && std::ranges::none_of(timeline.spans, is_progress))
      std::tie(found, latest) = std::pair(&process, time);
  }
  return found;
}

std::string command_of(const Timeline& timeline, const Process& process) {
  const auto sampled = timeline.sampling.processes.find(process.pid);
  if (sampled == timeline.sampling.processes.end() || sampled->second->command.empty() ||
      sampled->second->executable != process.executable)
    return shell_word(process.executable);
  return shell_command({sampled->second->command.begin(), sampled->second->command.end()});
}

void add_last_sight(const Timeline& timeline, const Process& process, Nanos end, Failure& failure) {
  const CallStacks& stacks = timeline.sampling.stacks;
  const FrameIndex stack = stack_at(timeline, process.pid, 0, end);
  failure.where = stacks.place_of(stacks[stack].own);
  if (stack != 0 && !stacks[stack].code->binary.empty())
    failure.function = stacks.function_of(stack);
  failure.is_last_sample = true;
  for (const Span& span : timeline.spans) {
    if (span.unfinished && span.kind == SpanKind::library_construct &&
        &timeline.processes[span.process] == &process)
      failure.function = format("the constructors of {}", base_name(span.owner));
  }
}

}  // namespace

bool has_ended_badly(const Timeline& timeline, const Process& process) {
  return bad_end_of(timeline, process).has_value();
}

int fatal_signal_of(const Timeline& timeline, const Process& process) {
  return bad_end_of(timeline, process).value_or(BadEnd()).signal;
}

const trace::ProcessError* last_error_of(const Timeline& timeline, const Process& process) {
  const trace::ProcessError* error = process.error;
  if (error == nullptr) return nullptr;
  if (const auto end = bad_end_of(timeline, process))
    return end->time - error->time < threshold::quiet_period * 3 ? error : nullptr;
  // What it says as it is being stopped is no cause.
  const auto is_earlier_stop = [error](const trace::Mark* mark) {
    return mark->cause != trace::Cause::until && mark->time - 100ms <= error->time;
  };
  return std::ranges::any_of(timeline.marks, is_earlier_stop) ? nullptr : error;
}

bool has_failed_over_other_things(const Timeline& timeline) {
  const std::vector<const Process*> chain = find_failed_processes(timeline);
  if (chain.empty()) return false;
  const Process& process = *chain.back();
  const trace::ProcessError* error = last_error_of(timeline, process);
  if (error == nullptr || !error->is_about_other_things || fatal_signal_of(timeline, process) != 0)
    return false;
  // A native program's brief message may well be about the call just before it.
  return !error->exception.empty() ||
         std::ranges::none_of(timeline.spans, [error](const Span& span) {
           return (span.kind == SpanKind::driver_init || span.kind == SpanKind::driver_search) &&
                  error->time - span.end < threshold::going_on;
         });
}

FrameIndex stack_at(const Timeline& timeline, int pid, int thread, Nanos time) {
  const Sampling& sampling = timeline.sampling;
  const auto process = sampling.processes.find(pid);
  if (thread == 0 && process != sampling.processes.end()) thread = process->second->main_thread;
  uint64_t stack = 0;
  for (const trace::Sample* sample : sampling.samples) {
    if (sample->pid == pid && sample->thread == thread && sample->time <= time &&
        sample->stack != 0)
      stack = sample->stack;
  }
  return sampling.stacks.find(stack);
}

std::vector<const Process*> find_failed_processes(const Timeline& timeline) {
  const auto target = std::ranges::find_if(timeline.processes, [&](const Process& process) {
    return timeline.target_exit != nullptr && timeline.target_exit->pid == process.pid &&
           bad_end_of(timeline, process);
  });
  const Process* next =
      target != timeline.processes.end() ? &*target : find_failure_behind_launcher(timeline);
  if (next == nullptr && (find_mark(timeline, trace::Cause::timeout) != nullptr ||
                          find_mark(timeline, trace::Cause::signal) != nullptr))
    next = find_error_before_hang(timeline);
  std::vector<const Process*> chain;
  for (; next != nullptr; next = find_failed_child(timeline, *next)) chain.push_back(next);
  return chain;
}

std::optional<Failure> describe_failure(const Timeline& timeline, StartOutcome outcome) {
  const std::vector<const Process*> chain = find_failed_processes(timeline);
  if (chain.empty() || outcome == StartOutcome::ready) return std::nullopt;
  const Process& process = *chain.back();
  const BadEnd end = bad_end_of(timeline, process).value_or(BadEnd());
  Failure failure{.status = end.status, .signal = end.signal};
  const int target =
      timeline.target_exit != nullptr ? timeline.target_exit->pid : timeline.processes.front().pid;
  if (process.pid != target) {
    failure.process = name_of(process);
    failure.command = command_of(timeline, process);
  }
  const trace::ProcessError* error = last_error_of(timeline, process);
  if (error != nullptr && (end.signal == 0 || !error->binary.empty())) {
    failure.exception = error->exception;
    if (!error->file.empty()) failure.where = format("{}:{}", error->file, error->line);
    if (!error->binary.empty())
      failure.function = format("{}{}{}", error->function, error->function.empty() ? "" : " in ",
                                base_name(error->binary));
  } else if (end.signal != 0) {
    add_last_sight(timeline, process, end.time, failure);
  }
  // A child that says nothing may have left that to its parent.
  for (const Process* each : chain) {
    if (last_error_of(timeline, *each) != nullptr && each->error_output != nullptr)
      failure.words = find_last_error(each->error_output->text).words;
  }
  return failure;
}

}  // namespace jitprobe::analysis
