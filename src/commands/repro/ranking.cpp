#include "commands/repro/ranking.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <numeric>
#include <utility>

#include "cuda/frameworks/compilers.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "os/process/proc.h"
#include "os/process/spawn.h"
#include "os/temporary_folder.h"
#include "support/text.h"

namespace jitprobe::commands::repro {
namespace {

using Status = Compile::Status;

struct Run {
  size_t compile;
  os::Spawned child;
  std::optional<Status> ended_for;
  bool makes_way = false;
};

class Ranker {
 public:
  Ranker(Reproduction& reproduction, os::Signals& signals)
      : reproduction_(reproduction), signals_(signals), untried_(reproduction.compiles.size()) {
    std::iota(untried_.begin(), untried_.end(), 0);
  }

  int run(ProgressBar& bar) {
    const Nanos deadline = os::now() + reproduction_.limits.time;
    const size_t total = reproduction_.compiles.size();
    int interruption = 0;
    for (std::optional<size_t> shown; !runs_.empty() || !untried_.empty() || !put_off_.empty();) {
      while (runs_.size() < reproduction_.limits.jobs && !(untried_.empty() && put_off_.empty()))
        start_next();
      if (std::exchange(shown, done_) != done_)
        bar.show(done_, total, format("{} of {}", done_, counted(total, "compile")));
      signals_.wait(std::chrono::milliseconds(20));
      while (const auto signal = signals_.next()) {
        if (os::asks_to_end(signal->number)) interruption = signal->number;
      }
      runs_.remove_if([this](Run& run) { return reap(run); });
      const bool is_over = interruption != 0 || os::now() >= deadline;
      if (is_over) untried_ = put_off_ = {};
      for (Run& run : runs_) enforce_limits(run, is_over);
    }
    return interruption;
  }

 private:
  std::string scratch_file(size_t compile, std::string_view kind) const {
    return format("{}/{}.{}", scratch_.path(), compile, kind);
  }

  std::string write_part_alone(size_t index) const {
    const Compile& compile = reproduction_.compiles[index];
    const PtxFile& file = reproduction_.files[compile.file];
    const os::MappedFile whole(format("{}/{}", reproduction_.folder, file.name));
    std::string path = scratch_file(index, "ptx");
    os::write_new_file(path, with_only(whole.content(), file.bodies, compile.part));
    return path;
  }

  void start_next() {
    std::deque<size_t>& queue = untried_.empty() ? put_off_ : untried_;
    const size_t index = queue.front();
    queue.pop_front();
    std::vector<std::string> command = reproduction_.compiles[index].command;
    if (!reproduction_.compiles[index].part.empty()) command.back() = write_part_alone(index);
    command.insert(command.end(), {"-o", scratch_file(index, "cubin")});
    const os::Descriptor log = os::open_for_writing(scratch_file(index, "log"));
    os::Spawned child = os::spawn(command, os::Environment::inherited(),
                                  {.output = log.get(),
                                   .folder = reproduction_.folder,
                                   .ties = {.has_own_group = true, .dies_with_parent = true},
                                   .before_exec = [this] { signals_.restore_inherited(); }});
    runs_.push_back({index, std::move(child)});
  }

  void enforce_limits(Run& run, bool is_over) {
    if (is_over) run.makes_way = false;
    if (run.ended_for) return;
    // A few compiles that never end must not keep all others from being measured.
    run.makes_way =
        !untried_.empty() && os::now() - run.child.exec_time > reproduction_.limits.time / 5;
    if (is_over || run.makes_way) run.ended_for = Status::timed_out;
    if (os::resident_memory_of(run.child.pid()) > reproduction_.limits.memory) {
      run.ended_for = Status::out_of_memory;
      run.makes_way = false;
    }
    if (run.ended_for) run.child.kill();
  }

  bool reap(Run& run) {
    const auto exit = run.child.wait();
    if (!exit) return false;
    Compile& compile = reproduction_.compiles[run.compile];
    compile.status = exit->is_success() ? Status::done : run.ended_for.value_or(Status::failed);
    compile.cpu = std::max(compile.cpu, exit->cpu);
    compile.wall = std::max(compile.wall, os::now() - run.child.exec_time);
    compile.peak_memory = std::max(compile.peak_memory, exit->peak_memory);
    if (compile.status == Status::failed) compile.message = describe_failure(run.compile, *exit);
    for (const char* kind : {"cubin", "ptx", "log"})
      os::remove_file(scratch_file(run.compile, kind));
    if (run.makes_way && !exit->is_success()) {
      // Single kernels get their second turn before whole files, since they say more.
      put_off_.insert(compile.part.empty() ? put_off_.end() : put_off_.begin(), run.compile);
    } else {
      ++done_;
    }
    return true;
  }

  std::string describe_failure(size_t compile, const os::ChildExit& exit) const {
    if (exit.signal != 0) return strsignal(exit.signal);
    const std::string log = os::read_small_file(scratch_file(compile, "log"));
    const size_t fault = find_fault(log);
    // The place is in a scratch file, unless the whole file was compiled.
    if (!reproduction_.compiles[compile].part.empty() && fault != std::string::npos)
      return std::string(fault_line(after(log, fault)));
    return std::string(fault_line(log));
  }

  Reproduction& reproduction_;
  os::Signals& signals_;
  os::TemporaryFolder scratch_;
  std::deque<size_t> untried_;
  std::deque<size_t> put_off_;
  std::list<Run> runs_;
  size_t done_ = 0;
};

}  // namespace

int rank_compiles(Reproduction& reproduction, os::Signals& signals, ProgressBar& bar) {
  const int interruption = Ranker(reproduction, signals).run(bar);
  reproduction.interrupted = interruption != 0;
  // One that was cut off after a moment has not shown that it is slow, so time decides.
  std::ranges::stable_sort(reproduction.compiles, std::greater{}, [](const Compile& compile) {
    // A failed compile ranks first, unless another took longer than this.
    constexpr Nanos failure_weight = std::chrono::seconds(1);
    if (compile.status == Status::failed)
      return std::pair(false, std::max(compile.cpu, failure_weight));
    return std::pair(
        compile.status == Status::out_of_memory,
        compile.status == Status::timed_out ? std::max(compile.cpu, compile.wall) : compile.cpu);
  });
  return interruption;
}

}  // namespace jitprobe::commands::repro
