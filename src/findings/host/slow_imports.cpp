#include "findings/catalogue.h"
#include "findings/framework_match.h"
#include "findings/sampled_start.h"
#include "support/installed_code.h"
#include "support/text.h"
#include "timeline/activities/import_chains.h"

namespace jitprobe::analysis {
namespace {

// What can be done about a branch of imports.
enum class Need : uint8_t {
  framework,  // A program cannot start without its GPU framework, or without what that imports.
  optional,   // Its importer does without it if it is not installed.
  unused,     // The user's line imports it, and the start was not seen to use it.
  used,
};

struct Branch {
  Need need = Need::framework;
  std::vector<ImportLink> chain;  // Up to the package that the need is about.
};

class BranchFinder {
 public:
  explicit BranchFinder(const SampledStart& start) : start_(start), chains_(start.timeline) {
    const CallStacks& stacks = start.timeline.sampling.stacks;
    std::set<FrameIndex> visited;
    for (const trace::Sample* sample : start.timeline.sampling.samples) {
      if (sample->time >= start.start.end.time) continue;
      for (FrameIndex frame = stacks.find(sample->stack);
           frame != 0 && visited.insert(frame).second; frame = stacks[frame].parent) {
        if (stacks[frame].module == 0 && stacks[frame].role != Frame::Role::import &&
            stacks[frame].role != Frame::Role::bytecode)
          used_.insert(python_package_of(stacks[frame].code->file));
      }
    }
  }

  Branch branch_of(const Segment& segment) const {
    const Frame& frame = start_.frame_of(segment);
    std::vector<ImportLink> chain = chains_.chain_of(segment);
    const auto is_framework = [](const ImportLink& link) {
      return is_framework_package(link.package);
    };
    if (frame.framework != nullptr || is_framework_package(frame.called_package) ||
        std::ranges::any_of(chain, is_framework))
      return {};
    const auto optional = std::ranges::find_if(chain, [this](const ImportLink& link) {
      return link.optional != nullptr && link.optional->needed_by.empty() &&
             !used_.contains(link.package);
    });
    if (optional != chain.end()) return {Need::optional, {chain.begin(), optional + 1}};
    // The last line of the user's is the one to change. Below it may be the top level of a module
    // of theirs.
    const CallStacks& stacks = start_.timeline.sampling.stacks;
    auto own = std::ranges::find_if(chain.rbegin(), chain.rend(), [&](const ImportLink& link) {
      return link.importer != 0 && stacks[link.importer].own == link.importer;
    });
    if (own != chain.rend() && !used_.contains(own->package))
      return {Need::unused, {chain.begin(), own.base()}};
    chain.resize(std::min<size_t>(chain.size(), 2));
    return {Need::used, chain};
  }

  // "serve.py:4 → transformers (generation/utils.py:56) → sklearn"
  std::string describe(const std::vector<ImportLink>& chain) const {
    std::string text;
    for (const ImportLink& link : chain) {
      const std::string line = short_place(start_.timeline.sampling.stacks.place_of(link.importer));
      if (!line.empty()) text += line + " → ";
    }
    return text + std::string(chain.back().package);
  }

 private:
  const SampledStart& start_;
  ImportChains chains_;
  std::set<Text> used_;  // The packages whose code ran outside any import.
};

Fix advise_uninstalling(const std::vector<Branch>& branches) {
  std::vector<std::string> words{"pip", "uninstall"};
  Overlay overlay{.may_change_results = true};
  for (const Branch& branch : branches) {
    const trace::OptionalImport& optional = *branch.chain.back().optional;
    if (optional.distribution.empty()) continue;
    words.emplace_back(optional.distribution);
    overlay.hidden.push_back({std::string(optional.package), words.back()});
  }
  Fix fix{.advice = "run it in an environment without what it does not use.",
          .risk =
              "whatever else uses that environment loses them too, and so do the features of "
              "their importers that need them.",
          .overlay = overlay};
  if (words.size() == 2) return fix;
  fix.advice = "uninstall what it does not use, in the program's environment:";
  fix.commands = {shell_command(words)};
  return fix;
}

Finding imports_finding(const BranchFinder& finder, const PathPart& imports, Need need) {
  constexpr size_t most_named = 3;
  const auto package_of = [&](const Segment& segment) {
    const Branch branch = finder.branch_of(segment);
    return branch.chain.empty() ? Text() : branch.chain.back().package;
  };
  std::vector<Branch> branches;
  std::vector<std::string> chains;
  for (const PathPart& part : imports.split_by(package_of)) {
    if (part.time() < imports.time() / 20 || package_of(*part.segments().front()).empty()) continue;
    branches.push_back(
        finder.branch_of(**std::ranges::max_element(part.segments(), {}, &Segment::duration)));
    if (chains.size() < most_named)
      chains.push_back(
          format("{} ({})", finder.describe(branches.back().chain), human_time(part.time())));
  }
  const std::string evidence = chains.empty() ? "" : format("The time goes to {}.", listed(chains));
  Finding finding;
  if (need == Need::optional) {
    finding = imports.finding(FindingId::slow_imports, Finding::Kind::cost,
                              "packages are imported only because they are installed",
                              {evidence,
                               "Each is optional to its importer, nothing else that was imported "
                               "requires it, and the start was not seen to use it."},
                              advise_uninstalling(branches), Lines::left_out);
  } else if (need == Need::unused) {
    finding = imports.finding(
        FindingId::slow_imports, Finding::Kind::cost, "Python imports are slow", {evidence},
        {.advice = "import what the start does not need inside the function that uses it, and keep "
                   "work out of your modules' top level.",
         .risk = "the first call then pays for the import, and a missing package shows only then."},
        Lines::left_out);
  } else {
    finding = imports.finding(
        FindingId::slow_imports, Finding::Kind::needed,
        "the packages that it uses are slow to import", {evidence},
        {.advice = "no setting is known to spare these. Pay for them once, in a process that stays "
                   "up and takes many jobs.",
         .risk = "that process holds its memory while it waits."},
        Lines::left_out);
  }
  if (!branches.empty()) finding.owner = branches.front().chain.back().package;
  return finding;
}

Findings find_slow_imports(const SampledStart& start) {
  const BranchFinder finder(start);
  const auto need_of = [&](const Segment& segment) { return finder.branch_of(segment).need; };
  const PathPart imports = start.path.only(ActivityKind::import).only([&](const Segment& each) {
    return !each.is_repeated && need_of(each) != Need::framework;
  });
  if (!start.matters(imports)) return {};
  // Known places and small branches are parts of the rest, unless they matter by themselves.
  std::set<const Segment*> taken;
  Findings findings;
  const auto add = [&](const PathPart& part, Need need) {
    if (!start.matters(part)) return;
    findings.push_back(imports_finding(finder, part, need));
    taken.insert(part.segments().begin(), part.segments().end());
  };
  const auto rest = [&] {
    return imports.only([&](const Segment& each) { return !taken.contains(&each); });
  };
  for (const Need need : {Need::optional, Need::unused})
    add(imports.only([&](const Segment& each) { return need_of(each) == need; }), need);
  const auto place_of = [&](const Segment& each) {
    return imports.place_of(each, FindingId::slow_imports);
  };
  for (const PathPart& part : rest().only(place_of).split_by(place_of)) add(part, Need::used);
  add(findings.empty() ? imports : rest(), Need::used);
  return findings;
}

}  // namespace

const FindingType catalogue::slow_imports{
    .name = "slow-imports",
    .meaning = "Python spent long on the top level of modules, apart from the GPU framework's own.",
    .advice =
        "Uninstall optional packages that go unused, and import lazily what the start does not "
        "need. The finding names the chains of imports.",
    .activity_rule = find_slow_imports};

}  // namespace jitprobe::analysis
