#include "record/container/hook_watch.h"

#include "os/clock.h"
#include "os/files.h"
#include "os/process/proc.h"
#include "os/process/proc_folder.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::container {
namespace {

// Empty for any other process. nvidia-container-runtime is no hook, and stays for the whole
// creation, but Linux cuts its name to the same 15 bytes.
std::string name_of_hook(int pid) {
  const std::string short_name = os::read_small_file(os::proc_folder_of(pid) + "/comm");
  if (!short_name.starts_with("nvidia-c")) return "";
  constexpr std::string_view hooks =
      "nvidia-container-runtime-hook nvidia-container-toolkit nvidia-container-cli nvidia-cdi-hook "
      "nvidia-ctk";
  for (const std::string& word : os::command_line_of(pid)) {
    if (is_listed(base_name(word), hooks)) return std::string(base_name(word));
  }
  return "";
}

}  // namespace

HookWatch::HookWatch() {
  for (const int pid : os::numbers_in("/proc")) old_pids_.insert(pid);
}

void HookWatch::look() {
  const Nanos present = os::now();
  for (auto& [pid, hook] : hooks_) {
    if (hook.has_ended) continue;
    hook.has_ended = !os::is_running(pid);
    hook.time.end = hook.has_ended ? (hook.time.end + present) / 2 : present;
  }
  for (const int pid : os::numbers_in("/proc")) {
    if (old_pids_.contains(pid) || hooks_.contains(pid)) continue;
    std::string name = name_of_hook(pid);
    if (!name.empty())
      hooks_[pid] = {{os::start_time_of(pid).value_or(present), present}, std::move(name)};
  }
}

std::vector<std::pair<Interval, std::string>> HookWatch::hooks_within(Interval window) const {
  std::vector<std::pair<Interval, std::string>> found;
  for (const auto& [pid, hook] : hooks_) {
    // A hook's own children are a part of it.
    const Nanos earliest = found.empty() ? window.start : found.back().first.end;
    if (hook.time.start >= earliest && hook.time.start < window.end)
      found.push_back({{hook.time.start, std::min(hook.time.end, window.end)}, hook.name});
  }
  return found;
}

}  // namespace jitprobe::container
