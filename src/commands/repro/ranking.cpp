#include "commands/repro/ranking.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <numeric>
#include <utility>

#include "os/files.h"
#include "os/mapped_file.h"
#include "os/process/spawn.h"
#include "os/resources.h"
#include "os/temporary_folder.h"
#include "support/text.h"

namespace jitprobe::repro {
namespace {

using Status = Compile::Status;

Nanos as_nanos(timeval time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

struct Run {
  size_t compile;
  int pid;
  Nanos start;
  std::optional<Status> ended_for;
  bool makes_way = false;
};

class Ranker {
 public:
  Ranker(Reproduction& reproduction, launch::Signals& signals)
      : reproduction_(reproduction), signals_(signals), untried_(reproduction.compiles.size()) {
    std::iota(untried_.begin(), untried_.end(), 0);
  }

  int run(const std::function<void(size_t)>& on_progress) {
    const Nanos deadline = now() + reproduction_.limits.time;
    int interruption = 0;
    for (size_t shown = SIZE_MAX; !runs_.empty() || !untried_.empty() || !put_off_.empty();) {
      while (runs_.size() < reproduction_.limits.jobs && !(untried_.empty() && put_off_.empty()))
        start_next();
      if (std::exchange(shown, done_) != done_) on_progress(done_);
      pollfd signalled{signals_.descriptor(), POLLIN, 0};
      poll(&signalled, 1, 20);
      while (const auto signal = signals_.next()) {
        if (launch::asks_to_end(signal->number)) interruption = signal->number;
      }
      runs_.remove_if([this](const Run& run) { return reap(run); });
      const bool is_over = interruption != 0 || now() >= deadline;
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
    const MappedFile whole(format("{}/{}", reproduction_.folder, file.name));
    std::string path = scratch_file(index, "ptx");
    write_new_file(path, with_only(whole.content(), file.bodies, compile.part));
    return path;
  }

  void start_next() {
    std::deque<size_t>& queue = untried_.empty() ? put_off_ : untried_;
    const size_t index = queue.front();
    queue.pop_front();
    std::vector<std::string> command = reproduction_.compiles[index].command;
    if (!reproduction_.compiles[index].part.empty()) command.back() = write_part_alone(index);
    command.insert(command.end(), {"-o", scratch_file(index, "cubin")});
    const launch::Spawned child = launch::spawn(command, launch::Environment::inherited(), [&] {
      signals_.restore_inherited();
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      const int log =
          open(scratch_file(index, "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
      dup2(log, STDOUT_FILENO);
      dup2(log, STDERR_FILENO);
      if (chdir(reproduction_.folder.c_str()) != 0) _exit(1);
    });
    runs_.push_back({index, child.pid, child.exec_time});
  }

  void enforce_limits(Run& run, bool is_over) {
    if (is_over) run.makes_way = false;
    if (run.ended_for) return;
    // A few compiles that never end must not keep all others from being measured.
    run.makes_way = !untried_.empty() && now() - run.start > reproduction_.limits.time / 5;
    if (is_over || run.makes_way) run.ended_for = Status::timed_out;
    if (read_counter(format("/proc/{}/status", run.pid), "VmRSS:") * 1024 >
        reproduction_.limits.memory) {
      run.ended_for = Status::out_of_memory;
      run.makes_way = false;
    }
    if (run.ended_for) kill(-run.pid, SIGKILL);
  }

  bool reap(const Run& run) {
    int status = 0;
    rusage usage{};
    if (wait4(run.pid, &status, WNOHANG, &usage) != run.pid) return false;
    Compile& compile = reproduction_.compiles[run.compile];
    compile.status = status == 0 ? Status::done : run.ended_for.value_or(Status::failed);
    compile.cpu = std::max(compile.cpu, as_nanos(usage.ru_utime) + as_nanos(usage.ru_stime));
    compile.wall = std::max(compile.wall, now() - run.start);
    compile.peak_memory =
        std::max(compile.peak_memory, static_cast<uint64_t>(usage.ru_maxrss) * 1024);
    if (compile.status == Status::failed) compile.message = describe_failure(run.compile, status);
    for (const char* kind : {"cubin", "ptx", "log"})
      unlink(scratch_file(run.compile, kind).c_str());
    if (run.makes_way && status != 0) {
      // A kernel tells more than its whole file.
      put_off_.insert(compile.part.empty() ? put_off_.end() : put_off_.begin(), run.compile);
    } else {
      ++done_;
    }
    return true;
  }

  std::string describe_failure(size_t compile, int status) const {
    if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
    const std::string log = read_small_file(scratch_file(compile, "log"));
    const size_t fault = std::min(log.find("error"), log.find("fatal"));
    std::string_view rest = after(log, fault == std::string::npos ? 0 : log.rfind('\n', fault) + 1);
    // The place is in a scratch file, unless the whole file was compiled.
    if (!reproduction_.compiles[compile].part.empty() && fault != std::string::npos)
      rest = after(log, fault);
    return std::string(first(next_field(rest, '\n'), 300));
  }

  Reproduction& reproduction_;
  launch::Signals& signals_;
  TemporaryFolder scratch_;
  std::deque<size_t> untried_;
  std::deque<size_t> put_off_;
  std::list<Run> runs_;
  size_t done_ = 0;
};

}  // namespace

int rank_compiles(Reproduction& reproduction, launch::Signals& signals,
                  const std::function<void(size_t)>& on_progress) {
  const int interruption = Ranker(reproduction, signals).run(on_progress);
  reproduction.interrupted = interruption != 0;
  // One that was cut off after a moment has not shown that it is slow, so time decides.
  std::ranges::stable_sort(reproduction.compiles, std::greater{}, [](const Compile& compile) {
    // A failure is the news unless something else took longer than this.
    constexpr Nanos failure_weight = std::chrono::seconds(1);
    if (compile.status == Status::failed)
      return std::pair(false, std::max(compile.cpu, failure_weight));
    return std::pair(
        compile.status == Status::out_of_memory,
        compile.status == Status::timed_out ? std::max(compile.cpu, compile.wall) : compile.cpu);
  });
  return interruption;
}

}  // namespace jitprobe::repro
