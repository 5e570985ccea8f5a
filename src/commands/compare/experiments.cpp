#include "commands/compare/experiments.h"

#include <random>

#include "commands/common/progress_bar.h"
#include "commands/compare/container.h"
#include "commands/compare/observer.h"
#include "cuda/cache/copy.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/temporary_folder.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using namespace std::chrono_literals;
using Status = VariantResult::Status;

// Enough to find a small difference.
constexpr size_t most_default_runs = 20;
constexpr Nanos default_time = 2min;

const char* folder_name(Variant::Cache value) {
  switch (value) {
    case Variant::Cache::copy_of_users:
      return "copy-of-your-cache";
    case Variant::Cache::empty:
      return "empty-cache";
    case Variant::Cache::warm:
      return "warm-cache";
  }
  return {};
}

class VariantRunner {
 public:
  VariantRunner(const launch::LaunchPlan& plan, std::string users_cache)
      : observer_(users_cache),
        folder_(make_work_folder(plan)),
        plan_(plan),
        users_cache_(std::move(users_cache)) {}

  int interruption() { return observer_.interruption(); }

  void run(VariantResult& result) {
    const std::string cache = prepare_cache(result.variant.cache);
    const launch::LaunchPlan plan = plan_for(result.variant, cache);
    if (auto diagnosis = observer_.run(plan, cache, result))
      add_run(result, std::move(*diagnosis), plan.output_to);
  }

 private:
  std::string prepare_cache(Variant::Cache kind) const {
    std::string path = format("{}/{}", folder_.path(), folder_name(kind));
    if (kind != Variant::Cache::warm)
      cache::refresh_copy(kind == Variant::Cache::empty ? "" : users_cache_, path);
    return path;
  }

  launch::LaunchPlan plan_for(const Variant& variant, const std::string& cache) const {
    launch::LaunchPlan plan = plan_;
    plan.debugger = variant.debugger;
    plan.output_to = folder_.path() + "/output";
    plan.environment.set(variable::cache_path, os::native_path(cache));
    const std::string folders = format("{}/folders-of-{}", folder_.path(), variant.name);
    if (variant.cache == Variant::Cache::empty) os::remove_folder(folders);
    for (const std::string& name : variant.folder_variables) {
      const std::string own = format("{}/{}", folders, name);
      os::make_folder(own);
      plan.environment.set(name, os::native_path(own));
    }
    for (const auto& [name, value] : variant.variables)
      value ? plan.environment.set(name, *value) : plan.environment.unset(name);
    return plan;
  }

  // First, so that signals stay blocked until the folder is gone.
  Observer observer_;
  os::TemporaryFolder folder_;
  const launch::LaunchPlan& plan_;
  std::string users_cache_;
};

// The first run has shown what kind of program it is.
void adapt_variants(const Schedule& schedule, const analysis::Diagnosis& first_run,
                    Comparison& comparison) {
  if (schedule.drops_needless_variants && !first_run.runs_python) {
    std::erase_if(comparison.variants, [](const VariantResult& result) {
      return result.variant.is_standard && !result.variant.folder_variables.empty();
    });
  }
}

}  // namespace

int run_experiments(const launch::LaunchPlan& plan, const Schedule& schedule,
                    Comparison& comparison) {
  ProgressBar bar(schedule.is_quiet);
  VariantRunner runner(plan, comparison.users_cache.folder);
  const auto run = [&](VariantResult& result, size_t done, size_t total, std::string_view label) {
    if (runner.interruption() != 0 ||
        (result.status != Status::not_run && result.status != Status::ok))
      return;
    bar.show(done, total, format("{}: {}", label, result.variant.name));
    runner.run(result);
  };

  // A run that is not counted fills the warm cache, and brings the program's files into memory.
  const auto warm_up = [&](VariantResult& result) {
    run(result, 0, 1, "warming up");
    analysis::Diagnosis diagnosis =
        result.runs.empty() ? analysis::Diagnosis() : result.runs.front();
    if (result.status == Status::ok) result = {result.variant};
    return diagnosis;
  };
  std::vector<VariantResult>& variants = comparison.variants;
  const auto warm = std::ranges::find_if(
      variants, [](const auto& result) { return result.variant.cache == Variant::Cache::warm; });
  VariantResult& primed = warm == variants.end() ? variants.front() : *warm;
  const std::string primed_name = primed.variant.name;

  adapt_variants(schedule, warm_up(primed), comparison);
  std::vector<VariantResult*> order;
  for (VariantResult& result : variants) {
    const Variant& variant = result.variant;
    if (variant.name != primed_name && variant.cache == Variant::Cache::warm) warm_up(result);
    order.push_back(&result);
  }

  // Interleaved and shuffled, so that neither drift nor a neighbour looks like a difference.
  std::mt19937 random(std::random_device{}());
  const Nanos start = os::now();
  const size_t most = schedule.runs.value_or(most_default_runs);
  for (size_t round = 0; round < most && !order.empty(); ++round) {
    if (!schedule.runs && round >= fewest_runs_to_rank && os::now() - start > default_time) break;
    for (size_t i = 0; i < order.size(); ++i) {
      run(*order[i], round * order.size() + i, most * order.size(),
          format("round {} of {}{}", round + 1, schedule.runs ? "" : "at most ", most));
    }
    if (!schedule.runs)
      std::erase_if(order,
                    [&](const VariantResult* result) { return is_settled(*result, comparison); });
    std::ranges::shuffle(order, random);
  }

  comparison.interrupted = runner.interruption() != 0;
  return runner.interruption();
}

}  // namespace jitprobe::commands::compare
