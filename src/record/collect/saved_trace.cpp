#include "record/collect/saved_trace.h"

#include <set>

#include "os/files.h"
#include "os/machine.h"
#include "os/process/proc.h"
#include "record/collect/collect.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/loss_flag.h"

namespace jitprobe::collect {
namespace {

struct Launch {
  const trace::Process* root = nullptr;
  std::set<int> pids;
  trace::Text program;
  bool uses_cuda = false;
  size_t first_record = 0;
};

// A process whose parent is not in the trace begins a launch. One that used CUDA is preferred,
// since an IDE may start other programs with the same variables.
Launch find_last_launch(const trace::Trace& trace) {
  std::vector<Launch> launches;
  const auto launch_of = [&launches](int pid) {
    return std::find_if(launches.rbegin(), launches.rend(),
                        [pid](const Launch& launch) { return launch.pids.contains(pid); });
  };
  std::set<std::pair<int, trace::Source>> announced;
  for (size_t index = 0; index < trace.records.size(); ++index) {
    const trace::Record& record = trace.records[index];
    if (const auto* process = std::get_if<trace::Process>(&record)) {
      // Windows has no exec, and soon gives a pid out again.
      const bool is_reused = !announced.emplace(process->pid, process->source).second &&
                             trace.header.is_from_windows();
      if (is_reused)
        std::erase_if(announced, [&](const auto& each) {
          return each.first == process->pid && each.second != process->source;
        });
      auto launch = is_reused ? launches.rend() : launch_of(process->pid);
      if (launch == launches.rend()) launch = launch_of(process->parent);
      Launch& own = launch == launches.rend()
                        ? launches.emplace_back(Launch{.root = process, .first_record = index})
                        : *launch;
      own.pids.insert(process->pid);
      if (!own.uses_cuda) own.program = process->executable;
    } else if (const auto* setting = std::get_if<trace::Setting>(&record)) {
      if (const auto launch = launch_of(setting->pid); launch != launches.rend())
        launch->uses_cuda = true;
    }
  }
  std::ranges::stable_sort(launches, {}, &Launch::uses_cuda);
  return launches.empty() ? Launch{} : launches.back();
}

bool is_still_running(const Launch& launch) {
  if constexpr (!on_windows) return os::executable_of(launch.root->pid) == launch.program;
  return false;
}

}  // namespace

trace::Trace open_saved_trace(const std::string& path) {
  trace::Trace saved = trace::read_trace_file(path);
  return saved.header.external ? complete_last_launch(saved, path) : std::move(saved);
}

trace::Trace open_trace_of_this_machine(const std::string& path) {
  trace::Trace saved = open_saved_trace(path);
  if (saved.all<trace::Container>().empty()) return saved;
  throw Error(
      format("{} is from a container, so the files that it names are not this machine's. Run "
             "jitprobe in that image, and name the files there",
             path));
}

trace::Trace complete_last_launch(const trace::Trace& saved, const std::string& path) {
  const Launch launch = find_last_launch(saved);
  if (launch.root == nullptr)
    throw Error(
        format("no program has recorded to {} yet; start one with the variables that jitprobe env "
               "printed{}",
               path,
               saved.header.is_from_windows() ? ". A CUDA debugger may keep the probe out; "
                                                "docs/windows.md has a line of code for that"
                                              : ""));

  trace::Recording recording(nullptr);
  recording.add(trace::Header{.version = saved.header.version,
                              .tool = saved.header.tool,
                              .time = launch.root->time,
                              .wall_time = launch.root->wall_time,
                              .command = {&launch.program, 1},
                              .sources = saved.header.sources,
                              .system = saved.header.system});
  for (size_t index = 0; index < saved.records.size(); ++index) {
    std::visit(
        [&](const auto& each) {
          if constexpr (requires { each.pid; }) {
            if (each.pid == 0 || (index >= launch.first_record && launch.pids.contains(each.pid)))
              recording.add(each);
          }
        },
        saved.records[index]);
  }
  // On another machine, or outside its container, the files are not those of the run.
  const bool is_from_here = launch.root->local_pid == 0 &&
                            saved.header.is_from_windows() == on_windows &&
                            (saved.header.host.empty() || saved.header.host == os::host_name());
  if (is_from_here && os::is_regular_file(std::string(launch.program)))
    take_steps(recording, all_steps());
  const bool lost = trace::has_loss_flag(os::status_of(path.c_str()));
  if (!is_still_running(launch)) recording.add(trace::Close{.records_lost = lost});

  trace::Trace completed = std::move(recording).finish();
  completed.path = saved.path;
  completed.damaged_lines = saved.damaged_lines;
  completed.first_damaged_line = saved.first_damaged_line;
  return completed;
}

}  // namespace jitprobe::collect
