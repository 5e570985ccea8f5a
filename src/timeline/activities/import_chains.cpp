#include "timeline/activities/import_chains.h"

#include "cuda/frameworks/lookup.h"
#include "support/installed_code.h"

namespace jitprobe::analysis {
namespace {

struct BranchSum {
  Nanos time{};
  bool is_optional = true;
  bool is_required = false;
  std::map<std::string, Nanos> lines;
};

using BranchPath = std::vector<Text>;

// A package that loads its parts lazily imports them for its caller.
FrameIndex importer_of(const CallStacks& stacks, FrameIndex module) {
  FrameIndex frame = stacks[module].parent;
  for (; frame != 0; frame = stacks[frame].parent) {
    const Text package = python_package_of(stacks[frame].code->file);
    if (frame == stacks[frame].own || (!package.empty() && package != stacks[module].importing))
      break;
  }
  return frame;
}

}  // namespace

ImportChains::ImportChains(const Timeline& timeline) : stacks_(timeline.sampling.stacks) {
  for (const auto* each : timeline.trace->all<trace::OptionalImport>())
    optional_[{each->importer, each->package}] = each;
}

std::vector<ImportLink> ImportChains::chain_of(const Segment& segment) const {
  std::vector<ImportLink> chain;
  for (FrameIndex module = stacks_[segment.frame].module, outer = 0; module != 0; module = outer) {
    outer = stacks_[stacks_[module].parent].module;
    if (outer != 0 && stacks_[outer].importing == stacks_[module].importing) continue;
    ImportLink link{stacks_[module].importing, importer_of(stacks_, module)};
    if (link.importer != 0) {
      const auto found =
          optional_.find({python_package_of(stacks_[link.importer].code->file), link.package});
      if (found != optional_.end()) link.optional = found->second;
    }
    chain.insert(chain.begin(), link);
  }
  return chain;
}

std::vector<ImportBranch> find_import_branches(const Timeline& timeline, Nanos end) {
  const ImportChains chains(timeline);
  std::map<BranchPath, BranchSum> sums;
  for (const Segment& segment : clipped(timeline.path, timeline.start, end)) {
    if (segment.kind != ActivityKind::import || segment.is_repeated) continue;
    BranchPath path;
    for (const ImportLink& link : chains.chain_of(segment)) {
      path.push_back(link.package);
      BranchSum& sum = sums[path];
      sum.time += segment.duration();
      sum.is_optional &= link.optional != nullptr;
      sum.is_required |= link.optional != nullptr && !link.optional->needed_by.empty();
      sum.lines[timeline.sampling.stacks.place_of(link.importer)] += segment.duration();
      // What a GPU framework imports is not for its users to change.
      if (is_framework_package(link.package)) break;
    }
  }
  std::map<std::vector<std::pair<Nanos, Text>>, ImportBranch> in_order;
  for (const auto& [path, sum] : sums) {
    if (sum.time < (end - timeline.start) / 200) continue;
    std::vector<std::pair<Nanos, Text>> place;
    for (auto last = path.begin(); last != path.end(); ++last)
      place.emplace_back(-sums.at({path.begin(), last + 1}).time, *last);
    const auto line =
        std::ranges::max_element(sum.lines, {}, [](const auto& each) { return each.second; });
    in_order[place] = {std::string(path.back()), line->first,     sum.time,
                       sum.is_optional,          path.size() - 1, sum.is_required};
  }
  std::vector<ImportBranch> branches;
  branches.reserve(in_order.size());
  for (auto& [place, branch] : in_order) branches.push_back(std::move(branch));
  return branches;
}

}  // namespace jitprobe::analysis
