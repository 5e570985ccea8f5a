#include <gtest/gtest.h>

#include "findings/advice/rebuild.h"
#include "support/views.h"

namespace jitprobe::analysis {
namespace {

Fix advice_for(int toolkit, const std::vector<cuda::Arch>& gpus) {
  return advise_machine_code({"app", {{image::CodeKind::cubin, {70}}}, toolkit}, gpus, false);
}

TEST(RebuildAdvice, AnOldToolkitGetsTheNewestTargetThatItKnows) {
  EXPECT_EQ(advice_for(11040, {{89}}).commands.at(0), "-gencode arch=compute_86,code=sm_86");
}

TEST(RebuildAdvice, ANewerToolkitIsNamedWhereNoTargetOfTheOldOneRuns) {
  EXPECT_TRUE(contains(advice_for(11080, {{120}}).advice, "CUDA 12.8 or later in place of 11.8"));
}

TEST(RebuildAdvice, OldAndNewGpusNarrowTheToolkits) {
  EXPECT_EQ(toolkits_for({{70}, {120}}), "CUDA 12.8 to 12.x");
  EXPECT_EQ(toolkits_for({{35}, {120}}), std::nullopt);
}

}  // namespace
}  // namespace jitprobe::analysis
