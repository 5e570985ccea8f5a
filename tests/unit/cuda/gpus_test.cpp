#include "cuda/arch/gpus.h"

#include <gtest/gtest.h>

#include "cuda/arch/gpu_table.h"
#include "cuda/arch/toolkits.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cuda {
namespace {

TEST(Gpus, AreKnownByCapabilityOrProduct) {
  for (const char* name : {"sm_89", "8.9", "89", " RTX 4090", "rtx4070ti",
                           "NVIDIA GeForce RTX 4080 SUPER", "L40S", "RTX 6000 Ada"}) {
    EXPECT_EQ(parse_gpu(name).number, 89) << name;
  }
  EXPECT_EQ(parse_gpu("A100-SXM4-80GB").number, 80);
  EXPECT_EQ(parse_gpu("13.0").number, 130);
}

TEST(Gpus, MistakesAreRefusedRatherThanGuessed) {
  for (const char* name : {"", "sm_90a", "8", "8.60", "85", "4090", "RTX 6000", "A1000"})
    EXPECT_THROW(parse_gpu(name), Error) << name;
}

TEST(Gpus, EachRowOfTheTableIsInOrderAndFoundByItsProducts) {
  int previous = 0;
  for (const KnownGpu& gpu : known_gpus()) {
    EXPECT_LT(std::exchange(previous, gpu.number), gpu.number);
    EXPECT_EQ(best_target(gpu.first_toolkit, {gpu.number}), Arch{gpu.number});
    for (const std::string& product : split(gpu.products, ' '))
      EXPECT_EQ(parse_gpu(product).number, gpu.number) << product;
  }
}

TEST(Toolkits, ATargetThatWasDroppedOrIsUnknownIsNotOffered) {
  EXPECT_EQ(best_target(13000, {70}), std::nullopt);
  EXPECT_EQ(best_target(std::nullopt, {90}), std::nullopt);
  EXPECT_EQ(first_toolkit_for({90, Arch::Suffix::specific}), 12000);
}

TEST(Drivers, AreKnownByBranchOrCudaVersion) {
  EXPECT_EQ(parse_driver("535.104.05").ptx, (PtxVersion{8, 2}));
  EXPECT_EQ(parse_driver("560").ptx, (PtxVersion{8, 5}));
  EXPECT_EQ(parse_driver("12.4").ptx, (PtxVersion{8, 4}));
  for (const char* text : {"", "new", "390", "9.0", "999", "535x"})
    EXPECT_THROW(parse_driver(text), Error) << text;
}

}  // namespace
}  // namespace jitprobe::cuda
