#include "commands/compare/observer.h"

#include "findings/catalogue.h"
#include "os/temporary_folder.h"
#include "record/container/store.h"
#include "record/launch/supervisor.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

class Recorder : public Observer {
 public:
  int interruption() override {
    while (const auto signal = signals_.next()) {
      if (os::asks_to_end(signal->number)) interruption_ = signal->number;
    }
    return interruption_;
  }

  std::optional<analysis::Diagnosis> run(const launch::LaunchPlan& plan, const std::string& cache,
                                         VariantResult& result) override {
    if (!plan.container) return record(plan, cache, result);
    container::open_up(plan.container->work_folder);
    auto diagnosis = record(plan, cache, result);
    if (!container::open_up(plan.container->work_folder))
      throw Error(format("the container has left files in {} that this user cannot look at",
                         plan.container->work_folder));
    return diagnosis;
  }

 private:
  std::optional<analysis::Diagnosis> record(const launch::LaunchPlan& plan,
                                            const std::string& cache, VariantResult& result) {
    trace::Recording recording(nullptr);
    launch::Supervisor supervisor(plan, signals_, recording);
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
    supervisor.record([&] {
      if (!is_valid() || supervisor.ending().interrupted_by != 0) supervisor.kill_tree();
    });
    trace::Close close = supervisor.close_trace();
    supervisor.kill_tree();
    interruption_ = supervisor.ending().interrupted_by;
    if (interruption() != 0) return std::nullopt;
    if (!is_valid()) {
      result = {result.variant, VariantResult::Status::invalid, *overridden};
      return std::nullopt;
    }
    if (const std::string& failure = supervisor.ending().request_failure; !failure.empty()) {
      result = {result.variant, VariantResult::Status::failed, failure};
      return std::nullopt;
    }
    result.last_requests = supervisor.ending().requests;
    if (!plan.container || !plan.container->survey.is_wanted)
      close.has_unread_files = !supervisor.complete(launch::Completion::Extent::between_runs);
    recording.add(close);
    return analysis::diagnose(recording.trace());
  }

  os::Signals signals_;
  int interruption_ = 0;
};

}  // namespace

std::unique_ptr<Observer> make_observer(const std::string& /*users_cache*/) {
  os::remove_abandoned_folders();
  return std::make_unique<Recorder>();
}

void end_as_interrupted(int signal) { os::die_by_signal(signal); }

std::vector<analysis::FindingId> findings_within_sight() { return analysis::ids_of_diff(); }

}  // namespace jitprobe::commands::compare
