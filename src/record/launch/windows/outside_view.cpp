#include "record/launch/windows/outside_view.h"

#include <set>

#include "cuda/cache/location.h"
#include "cuda/driver/machine.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

constexpr auto is_libcuda = [](const auto& file) { return image::is_libcuda(file.second); };

void add_assumed_setting(trace::Recording& recording, trace::Setting setting,
                         const os::Environment& environment) {
  std::vector<std::string> variables;
  for (const std::string& entry : environment.entries()) {
    if (variable::belongs_in_trace(first(entry, entry.find('='))))
      variables.push_back(masked(entry));
  }
  const std::vector<trace::Text> views(variables.begin(), variables.end());
  const std::string cache = cache::find_location(environment.views()).folder;
  setting.variables = views;
  setting.cache = cache;
  setting.is_assumed = true;
  recording.add(setting);
  const driver::Machine machine = driver::query_machine();
  for (int ordinal = 0; const driver::Gpu& gpu : machine.gpus)
    recording.add(
        trace::Device{setting.pid, ordinal++, gpu.name, gpu.arch.number, machine.cuda_version});
}

}  // namespace

void OutsideView::look(os::Job& job, bool is_last) {
  const Nanos start = os::now();
  if (start < next_look_ && !is_last) return;
  for (os::LoadedModule& module : job.take_new_modules())
    files_of_process_[module.pid].emplace_back(start, std::move(module.path));
  next_look_ = start + std::min<Nanos>((os::now() - start) * 10, std::chrono::milliseconds(200));
}

void OutsideView::add_unrecorded(trace::Recording& recording,
                                 const os::Environment& environment) const {
  constexpr trace::Source source = trace::Source::cupti;
  std::set<int> recorded;
  for (const auto* setting : recording.trace().all<trace::Setting>()) recorded.insert(setting->pid);
  for (const auto& [pid, files] : files_of_process_) {
    const auto driver = std::ranges::find_if(files, is_libcuda);
    if (driver == files.end() || recorded.contains(pid)) continue;
    recording.add(trace::Process{.time = files.front().first,
                                 .pid = pid,
                                 .source = source,
                                 .executable = files.front().second});
    recording.add(trace::Blind{pid, source, "the driver was loaded, but did not start the probe"});
    add_assumed_setting(
        recording, {.time = driver->first, .pid = pid, .source = source, .driver = driver->second},
        environment);
    for (const auto& [time, path] : files) recording.add(trace::LoadedFile{pid, path, time});
  }
}

void OutsideView::add_left_running(trace::Recording& recording, const os::Job& job) const {
  for (const int pid : job.running_pids()) {
    const auto known = files_of_process_.find(pid);
    // Windows starts a console's host within the job.
    if (pid == job.pid() || known == files_of_process_.end() ||
        equal_ignoring_case(base_name(known->second.front().second), "conhost.exe"))
      continue;
    recording.add(trace::ProcessState{.pid = pid,
                                      .executable = known->second.front().second,
                                      .has_driver = std::ranges::any_of(known->second, is_libcuda),
                                      .outlives_target = true});
  }
}

}  // namespace jitprobe::launch
