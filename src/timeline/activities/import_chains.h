// Who asked for each import, and through whom.
#pragma once

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// One package's import of another, or the program's of the first.
struct ImportLink {
  Text package;
  FrameIndex importer = 0;                          // The line that asks for it.
  const trace::OptionalImport* optional = nullptr;  // Null unless the importer can do without it.
};

class ImportChains {
 public:
  explicit ImportChains(const Timeline& timeline);

  // From the outermost. The standard library counts toward its importer.
  std::vector<ImportLink> chain_of(const Segment& segment) const;

 private:
  const CallStacks& stacks_;
  std::map<std::pair<Text, Text>, const trace::OptionalImport*> optional_;
};

struct ImportBranch {
  std::string package;
  std::string where;  // The line that asked for most of it.
  Nanos time{};       // With all that it pulled in.
  bool is_optional = false;
  size_t depth = 0;
  bool is_required = false;  // By another package or the user's code, though it is optional here.
};

// The imports on the critical path before `end`, but for those that a process only repeats. Each
// branch comes before its own, and those the longest first. The smallest are left out.
std::vector<ImportBranch> find_import_branches(const Timeline& timeline, Nanos end);

}  // namespace jitprobe::analysis
