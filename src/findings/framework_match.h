// Tells which row of the table of frameworks a file or a compile belongs to. Null if none does.
#pragma once

#include <set>

#include "cuda/frameworks/frameworks.h"
#include "timeline/runtime_compiles.h"

namespace jitprobe::analysis {

const Framework* framework_of_file(std::string_view path);

bool is_framework_package(std::string_view package);

class FrameworkMatcher {
 public:
  explicit FrameworkMatcher(const Timeline& timeline);

  const Framework* framework_of(const RuntimeCompile& compile) const;

 private:
  bool made_call(const Framework::Calls& calls, const RuntimeCompile& compile) const;
  bool may_have_started(const Framework::Children& children, const RuntimeCompile& compile) const;

  const Timeline& timeline_;
  std::set<Text> loaded_packages_;
};

}  // namespace jitprobe::analysis
