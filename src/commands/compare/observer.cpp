#include "commands/compare/observer.h"

#include "cuda/cache/folder.h"
#include "os/temporary_folder.h"
#include "record/container/store.h"
#include "support/text.h"

namespace jitprobe::commands::compare {

Observer::Observer(std::string users_cache) : users_cache_(std::move(users_cache)) {
  if constexpr (!on_windows) os::remove_abandoned_folders();
  launcher_ = launch::make_launcher();
}

int Observer::interruption() {
  if (const int signal = launcher_->take_interruption()) interruption_ = signal;
  return interruption_;
}

std::optional<analysis::Diagnosis> Observer::run(const launch::LaunchPlan& plan,
                                                 const std::string& cache, VariantResult& result) {
  if constexpr (!on_windows) {
    if (plan.container) {
      container::open_up(plan.container->work_folder);
      auto diagnosis = record(plan, cache, result);
      if (!container::open_up(plan.container->work_folder))
        throw Error(format("the container has left files in {} that this user cannot look at",
                           plan.container->work_folder));
      return diagnosis;
    }
  }
  return record(plan, cache, result);
}

bool Observer::has_users_cache_grown_since(Nanos wall_time) const {
  return !users_cache_.empty() && std::ranges::any_of(cache::list_entries(users_cache_),
                                                      [wall_time](const cache::EntryFile& entry) {
                                                        return entry.written >= wall_time;
                                                      });
}

std::optional<analysis::Diagnosis> Observer::record(const launch::LaunchPlan& plan,
                                                    const std::string& cache,
                                                    VariantResult& result) {
  trace::Recording recording(nullptr);
  const auto run = launcher_->start(plan, recording);
  // Checked as the records come, so that a process that was pointed at the user's cache is
  // killed while it is still in cuInit.
  std::optional<std::string> overridden;
  size_t checked = 0;
  const auto is_valid = [&] {
    for (; !overridden && checked < recording.trace().records.size(); ++checked) {
      const auto* setting = std::get_if<trace::Setting>(&recording.trace().records[checked]);
      if (setting != nullptr) overridden = find_override(result.variant, cache, *setting);
    }
    return !overridden;
  };
  run->record([&] {
    if (!is_valid() || run->ending().interrupted_by != 0) run->kill_tree();
  });
  trace::Close close = run->close_trace();
  run->kill_tree();
  interruption_ = run->ending().interrupted_by;
  if (interruption() != 0) return std::nullopt;
  if (!is_valid()) {
    result = {result.variant, VariantResult::Status::invalid, *overridden};
    return std::nullopt;
  }
  if (const std::string& failure = run->ending().request_failure; !failure.empty()) {
    result = {result.variant, VariantResult::Status::failed, failure};
    return std::nullopt;
  }
  result.last_requests = run->ending().requests;
  if (!plan.container || !plan.container->survey.is_wanted)
    close.has_unread_files = !run->complete(launch::Completion::Extent::between_runs);
  recording.add(close);
  analysis::Diagnosis diagnosis = analysis::diagnose(recording.trace());
  // Where no probe could read the variables, an override shows only by its effect.
  if (diagnosis.has_assumed_variables && has_users_cache_grown_since(diagnosis.wall_time)) {
    result = {result.variant, VariantResult::Status::invalid,
              "your own cache changed during the run; a script or the program overrides "
              "CUDA_CACHE_PATH, or another program was compiling"};
    return std::nullopt;
  }
  return diagnosis;
}

}  // namespace jitprobe::commands::compare
