#include "cuda/variables/ranks.h"
#include "findings/advice/known_place.h"
#include "findings/advice/settings.h"
#include "findings/cache/cache_ephemeral.h"
#include "findings/catalogue.h"
#include "findings/framework_match.h"
#include "findings/sampled_start.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

struct CacheFault {
  std::string title;  // Follows "its cache".
  std::string evidence;
  Fix fix;
};

// A framework's cache, as the process that compiled saw it.
class CacheInUse {
 public:
  CacheInUse(const Timeline& timeline, const Framework& framework, Variables variables)
      : timeline_(timeline),
        framework_(framework),
        cache_(framework.cache),
        variables_(variables),
        folder_(cache_folder_of(cache_, variables)),
        switches_(switches_that_disable(cache_, variables)) {
    if (!folder_.empty()) state_ = find_cache_record(timeline, framework.name, folder_);
    for (const Framework* host : running_hosts(timeline)) {
      const std::vector<std::string> own = host->host.compiles_with == framework.name
                                               ? switches_that_disable(host->cache, variables)
                                               : std::vector<std::string>();
      switches_.insert(switches_.end(), own.begin(), own.end());
      if (keeper_ == &framework && (!own.empty() || gives_out_folder(*host, folder_, variables)))
        keeper_ = host;
    }
    const auto value_of = [&](Text name) { return find_value(variables, name).value_or(""); };
    must_be_shared_ =
        cache_.only_first_rank_writes &&
        (variable::has_peers(value_of) || was_seen_in(timeline, framework, Place::Role::peer_wait));
    is_first_rank_ = variable::find_rank(value_of) == "0";
  }

  // The framework itself, or the engine that has put this cache into its own.
  const Framework& keeper() const { return *keeper_; }

  bool is_switched_off() const { return !switches_.empty(); }

  // Empty unless the cache held something, and gained more.
  std::string describe_miss() const {
    if (is_switched_off() || state_ == nullptr || state_->old_files == 0 || state_->new_files == 0)
      return "";
    return format("It held {} from earlier runs, but {}.", counted(state_->old_files, "file"),
                  state_->changed_source.empty()
                      ? "for other code, sizes, settings or releases"
                      : format("{} has changed since", state_->changed_source));
  }

  std::string owner() const {
    if (state_ != nullptr) return std::string(state_->path);
    return folder_.empty() ? std::string(cache_.variable) : folder_;
  }

  // Nothing if the cache works, or if the framework kept its results somewhere else.
  std::optional<CacheFault> find_fault() const {
    auto fault = is_switched_off()   ? fault_of_switches()
                 : state_ == nullptr ? fault_of_unseen_folder()
                 : state_->new_files == 0 && !is_wiped(timeline_, state_->ephemeral_storage)
                     ? fault_of_unchanged_folder()
                     : fault_of_filled_folder();
    if (fault && lacks_extra_setting()) add_setting(fault->fix, cache_.extra_setting);
    return fault;
  }

 private:
  bool lacks_extra_setting() const {
    return !cache_.extra_setting.empty() && !has_setting(variables_, cache_.extra_setting);
  }

  // An engine leaves a variable alone that the program was started with.
  bool was_set_at_launch() const {
    for (const auto* process : timeline_.trace->all<trace::SampledProcess>()) {
      if (!process->python.empty() && !process->variables.empty())
        return find_value(process->variables, cache_.variable).has_value();
    }
    return false;
  }

  Fix advise_lasting_folder(std::string advice) const {
    const Framework::Cache& kept = keeper_->cache;
    if (must_be_shared_) {
      return {.advice =
                  "only process 0 writes, so name a folder that all machines share, as a "
                  "cluster's homes are:",
              .commands = {format("export {}=\"$HOME/.cache/{}\"", kept.variable, kept.short_name)},
              .variables = {{.name = std::string(kept.variable), .is_folder = true}}};
    }
    Fix fix{std::move(advice)};
    if (keeper_ != &framework_ && was_set_at_launch()) add_unset(fix, cache_.variable);
    add_lasting_folder(fix, kept.variable, kept.short_name);
    return fix;
  }

  Fix advise_keeping() const {
    return {format("keep that folder, so that the next start can read it. {}",
                   must_be_shared_ ? "Only process 0 writes, so all machines must share it."
                                   : "To a new machine or a new container, bring it along.")};
  }

  std::optional<CacheFault> fault_of_switches() const {
    const bool is_one = switches_.size() == 1;
    CacheFault fault{"is off",
                     format("{} {} it off.", listed(switches_), is_one ? "turns" : "turn"),
                     {is_one ? "unset it:" : "unset them:"}};
    for (const Text setting : switches_) add_unset(fault.fix, first(setting, setting.find('=')));
    if (!folder_.empty() || naming_source() != nullptr) return fault;
    const Fix folder = advise_lasting_folder("");
    fault.fix.advice = format("unset {}, and name a folder:", is_one ? "it" : "them");
    std::ranges::copy(folder.commands, std::back_inserter(fault.fix.commands));
    std::ranges::copy(folder.variables, std::back_inserter(fault.fix.variables));
    return fault;
  }

  const trace::FrameworkCache* naming_source() const {
    return find_cache_record(timeline_, source_record_of(framework_.name));
  }

  std::optional<CacheFault> fault_of_unseen_folder() const {
    if (!cache_.default_folder.empty()) return std::nullopt;
    if (!folder_.empty()) {
      return CacheFault{"did not have the code",
                        format("It lies in {}, where jitprobe could not look.", folder_),
                        advise_keeping()};
    }
    if (const trace::FrameworkCache* source = naming_source()) {
      return CacheFault{"did not have the code",
                        format("The program names its folder, in {}.", base_name(source->path)),
                        advise_keeping()};
    }
    return CacheFault{
        "is off",
        format("It keeps nothing unless {} is set, or the program names a folder.",
               cache_.variable),
        advise_lasting_folder(
            "name a folder that outlives the run, which in a container is a volume:")};
  }

  std::optional<CacheFault> fault_of_unchanged_folder() const {
    const std::string nothing_added = format("Nothing was added to {}.", state_->path);
    if (must_be_shared_ && !is_first_rank_)
      return CacheFault{"is written only by process 0", nothing_added, advise_lasting_folder("")};
    if (state_->error != 0) {
      CacheFault fault{"cannot be written",
                       format("It lies in {}: {}.", state_->path, describe_errno(state_->error)),
                       advise_lasting_folder("name a folder that this user can write to:")};
      if (!cache_.opt_in.empty())
        fault.fix.advice = format("{} Then {}", cache_.opt_in, fault.fix.advice);
      return fault;
    }
    if (!cache_.opt_in.empty())
      return CacheFault{"is off for this code", nothing_added, {std::string(cache_.opt_in)}};
    if (!lacks_extra_setting()) return std::nullopt;
    return CacheFault{"keeps only long compiles", nothing_added, {"have it keep them all:"}};
  }

  std::optional<CacheFault> fault_of_filled_folder() const {
    const std::string title = state_->old_files == 0 ? "was empty" : "did not have the code";
    if (!state_->ephemeral_storage.empty()) {
      return CacheFault{
          title + ", and will not last",
          format("It lies in {}, which goes with {}.", state_->path,
                 state_->ephemeral_storage == "container" || timeline_.container != nullptr
                     ? "the container"
                     : "a reboot"),
          advise_lasting_folder("keep it on a volume or a disk that lasts:")};
    }
    return CacheFault{
        title,
        format("This run added {} to {}. The variable {} chooses that folder.",
               counted(state_->new_files, "file"), state_->path, keeper_->cache.variable),
        advise_keeping()};
  }

  const Timeline& timeline_;
  const Framework& framework_;
  const Framework* keeper_ = &framework_;
  const Framework::Cache& cache_;
  Variables variables_;
  std::string folder_;
  std::vector<std::string> switches_;
  const trace::FrameworkCache* state_ = nullptr;
  bool must_be_shared_ = false;
  bool is_first_rank_ = false;
};

std::optional<Finding> judge_framework_cache(const SampledStart& start, const PathPart& work) {
  const Framework& framework = *work.segments().front()->framework;
  const CacheInUse cache(start.timeline, framework, start.variables_of(work));
  auto fault = cache.find_fault();
  if (!fault) return std::nullopt;
  const Framework& keeper = cache.keeper();
  if (!framework.cache.prebuilt.empty())
    fault->fix.advice = format("{} Or {}", framework.cache.prebuilt, fault->fix.advice);
  fault->fix.risk = "the folder grows, and whoever can write to it can change the code that runs.";
  Finding finding = work.finding(
      FindingId::framework_cache, Finding::Kind::avoidable,
      format("the cache of {} {}", keeper.name, fault->title),
      {fault->evidence, cache.describe_miss(), start.work_of(framework).describe_stages(),
       keeper.is_untried ? describe_untried(keeper) : ""},
      fault->fix);
  if (const Place* place = work.main_place(FindingId::slow_compile)) {
    finding.fix.alternative = format("Another way: {}", place->advice.fix);
    if (!place->advice.risk.empty())
      finding.fix.risk += format(" With the other way, {}", place->advice.risk);
  }
  finding.owner = cache.owner();
  finding.is_owner_in_evidence = !cache.is_switched_off();
  return finding;
}

Findings find_framework_cache(const SampledStart& start) {
  Findings findings;
  for (const PathPart& work :
       start.path.only(&Segment::is_cacheable).split_by(&Segment::framework)) {
    auto finding = start.matters(work) ? judge_framework_cache(start, work) : std::nullopt;
    if (finding) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace

const FindingType catalogue::framework_cache{
    .name = "framework-cache",
    .meaning =
        "A framework compiled what its own cache could have kept. That cache was empty, is off, "
        "cannot be written or will not last.",
    .advice = "Keep the folder between starts; the finding names it and its variable.",
    .activity_rule = find_framework_cache,
    .precedence = Precedence::covers};

}  // namespace jitprobe::analysis
