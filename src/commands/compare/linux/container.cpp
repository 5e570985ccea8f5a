#include "commands/compare/container.h"

#include "commands/compare/observer.h"
#include "os/files.h"
#include "record/container/agent.h"
#include "record/container/container_run.h"
#include "record/container/store.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

// It throws Error if jitprobe cannot work in the container.
std::vector<std::string> take_survey(Observer& observer, launch::LaunchPlan plan,
                                     std::vector<std::string> files, std::string_view result_name) {
  const std::string& folder = plan.container->work_folder;
  plan.container->survey = {true, std::move(files)};
  plan.output_to = folder + "/output";
  plan.until = {};
  plan.request.clear();
  plan.timeout.reset();  // The image may have to be pulled.
  VariantResult result;
  auto run = observer.run(plan, "", result);
  const std::string path = format("{}/{}", folder, result_name);
  if (os::is_regular_file(path)) {
    std::vector<std::string> items = split(os::read_small_file(path), '\0');
    os::remove_file(path);
    return items;
  }
  if (!run) throw Error("interrupted before the first run");
  const auto gap =
      std::ranges::find(run->findings, analysis::FindingId::incomplete, &analysis::Finding::id);
  const std::string reason = gap == run->findings.end()
                                 ? ""
                                 : format("{} To mend that, {} ", gap->evidence, gap->fix.advice);
  throw Error(format("cannot record in the container. {}{}", reason, last_line_of(plan.output_to)));
}

}  // namespace

std::unique_ptr<os::TemporaryFolder> prepare_container(launch::LaunchPlan& plan,
                                                       cache::Location& users_cache) {
  if (!container::find_engine_command(plan.command)) return nullptr;
  auto folder = std::make_unique<os::TemporaryFolder>(container::find_store());
  plan.environment = {};
  plan.container = {.work_folder = folder->path()};
  Observer observer("");
  plan.environment = plan.container->environment =
      os::Environment(take_survey(observer, plan, {}, container::survey_files::variables));
  plan.command = container::with_explicit_arguments(plan.command);
  users_cache.folder = format("{}/{}", folder->path(), container::survey_files::cache);
  return folder;
}

std::set<std::string> find_in_container(Observer& observer, const launch::LaunchPlan& plan,
                                        std::vector<std::string> files) {
  if (files.empty()) return {};
  const std::vector<std::string> found =
      take_survey(observer, plan, std::move(files), container::survey_files::found);
  return {found.begin(), found.end()};
}

}  // namespace jitprobe::commands::compare
