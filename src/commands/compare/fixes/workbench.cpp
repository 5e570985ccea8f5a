#include "commands/compare/fixes/workbench.h"

#include "commands/compare/container.h"
#include "cuda/arch/names.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "os/files.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

using analysis::Candidate;
using analysis::Diagnosis;

Timing timing_of(const Diagnosis& run, const Samples& requests, const Changes& changes) {
  const bool is_stopped = run.end_reason == analysis::StartupEnd::Reason::until;
  // For a change that is meant to free the cores, those waits are the point.
  const bool is_about_cores = has_finding(changes, analysis::FindingId::oversubscribed);
  return {run.total, is_stopped ? Nanos{} : run.rest_of_run.time, requests,
          is_about_cores ? Nanos{} : time_of(run.activities, analysis::ActivityKind::cpu_wait),
          render::bars_by_kind({&run, 1})};
}

}  // namespace

Workbench::Workbench(const launch::LaunchPlan& plan, const std::string& users_cache)
    : observer_(users_cache),
      folder_(make_work_folder(plan)),
      plan_(plan),
      kept_(folder_.path() + "/kept", plan),
      empty_(folder_.path() + "/empty", plan) {}

bool Workbench::has_users_caches() {
  return kept_.are_like_users([this](std::vector<std::string> files) {
    if constexpr (!on_windows) {
      if (plan_.container) return find_in_container(observer_, plan_, std::move(files));
    }
    std::erase_if(files, std::not_fn(os::is_regular_file));
    return std::set<std::string>(files.begin(), files.end());
  });
}

std::string Workbench::baked_copy_of(const std::string& original) const {
  return format("{}/baked-{:x}/{}", folder_.path(), std::hash<std::string>()(original),
                base_name(original));
}

std::optional<std::string> Workbench::bake(const Candidate& change,
                                           const std::vector<analysis::Gpu>& gpus, Nanos limit) {
  const std::string copy = baked_copy_of(change.owner);
  if (os::is_regular_file(copy)) return std::nullopt;
  os::make_folder(folder_of(copy));
  const auto names = transformed(gpus, [](const auto& gpu) { return cuda::sm_name(gpu.arch); });
  launch::LaunchPlan plan{.command = {os::real_path("/proc/self/exe"), "bake", change.owner,
                                      "--gpu", join(names, ","), "-o", copy},
                          .timeout = limit,
                          .output_to = folder_.path() + "/output",
                          .skips_samples = true};
  VariantResult result;
  if (auto run = observer_.run(plan, empty_.redirect(plan.environment), result))
    add_run(result, std::move(*run), plan.output_to);
  if (os::is_regular_file(copy)) return std::nullopt;
  return result.status == VariantResult::Status::timed_out ? "bake took longer than the time left"
                                                           : "bake: " + result.problem;
}

// The original's folder comes last, for the neighbours that the copy looks for beside itself.
void Workbench::use_baked_copy(const std::string& original, launch::LaunchPlan& plan) const {
  const std::string copy = baked_copy_of(original);
  const std::string others = plan.environment.get(variable::library_path).value_or("");
  plan.environment.set(
      variable::library_path,
      format("{}:{}{}{}", folder_of(copy), others, others.empty() ? "" : ":", folder_of(original)));
  std::string& program = plan.command.front();
  const std::vector<std::string> found =
      contains(program, "/") ? std::vector{program} : os::find_on_path(program, plan.environment);
  if (!found.empty() && os::is_same_file(found.front(), original)) program = copy;
}

void Workbench::apply(const Candidate& change, const PrivateCaches& caches,
                      launch::LaunchPlan& plan, Variant& variant) const {
  for (const auto& [name, wanted, is_folder, is_added] : change.fix.variables) {
    std::optional<std::string> value = wanted;
    // An image can hold bytecode, so even a first start has it.
    if (is_folder) value = (name == variable::bytecode_folder ? kept_ : caches).folder_for(name);
    if (const auto old = plan.environment.get(name); is_added && old)
      value = format("{} {}", *old, value.value_or(""));
    value ? plan.environment.set(name, *value) : plan.environment.unset(name);
    if (!is_folder) variant.variables[name] = value;
  }
  std::ranges::copy(change.fix.overlay.arguments, std::back_inserter(plan.command));
  if (is_bake(change)) use_baked_copy(change.owner, plan);
}

void Workbench::run(Series& series, std::optional<Nanos> limit) {
  if (interruption() != 0) return;
  const PrivateCaches& caches = series.caches == Caches::kept ? kept_ : empty_;
  empty_.clear();
  launch::LaunchPlan plan = plan_;
  plan.output_to = folder_.path() + "/output";
  if (limit) plan.timeout = std::min(*limit, plan.timeout.value_or(*limit));
  for (const Candidate& change : series.changes) apply(change, caches, plan, series.result.variant);
  const std::string cache = caches.redirect(plan.environment);
  const PythonOverlay overlay(folder_.path(), series.changes, plan.environment);

  const Nanos began = os::now();
  auto diagnosis = observer_.run(plan, cache, series.result);
  series.wall_time = os::now() - began;
  ++runs_;
  if (!diagnosis) return;
  // A helper that outlives the program, as multiprocessing's does, takes nothing from its times.
  diagnosis->complete |= diagnosis->target.status == 0;
  const Timing timing = timing_of(*diagnosis, series.result.last_requests, series.changes);
  add_run(series.result, std::move(*diagnosis), plan.output_to);
  if (series.is_usable() && series.result.runs.back().missed_until) {
    series.result.status = VariantResult::Status::failed;
    series.result.problem = format("it ended before --until {}", plan.until.text);
  }
  if (series.is_usable()) series.timings.push_back(timing);
  series.lines = overlay.lines_of(series.changes.size() - 1);
}

void Workbench::measure(Series& series, std::optional<Nanos> limit) {
  if (series.caches == Caches::empty || series.always_adds_files) return run(series, limit);
  const size_t files = kept_.count_files();
  const size_t counted = series.timings.size();
  run(series, limit);
  const size_t filled = kept_.count_files();
  if (series.timings.size() == counted || filled == files) return;
  series.timings.pop_back();
  series.result.runs.pop_back();
  run(series, limit);
  series.always_adds_files = kept_.count_files() != filled;
}

}  // namespace jitprobe::commands::compare
