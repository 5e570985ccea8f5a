#include "cuda/variables/driver_settings.h"

#include <gtest/gtest.h>

#include <vector>

namespace jitprobe {
namespace {

DriverSettings settings_of(const std::vector<std::string_view>& variables) {
  return read_driver_settings(variables);
}

TEST(DriverSettings, ASwitchIsOnOnlyAtOne) {
  EXPECT_EQ(settings_of({"CUDA_CACHE_DISABLE=01"}).disable_cache, "CUDA_CACHE_DISABLE");
  for (const char* off : {"CUDA_CACHE_DISABLE=true", "CUDA_CACHE_DISABLE=2", "CUDA_CACHE_DISABLE="})
    EXPECT_EQ(settings_of({off}).disable_cache, "") << off;
}

TEST(DriverSettings, ThePtxNameDecidesEvenIfItSaysOff) {
  EXPECT_EQ(settings_of({"CUDA_FORCE_JIT=1"}).force_jit, "CUDA_FORCE_JIT");
  EXPECT_EQ(settings_of({"CUDA_FORCE_JIT=1", "CUDA_FORCE_PTX_JIT=0"}).force_jit, "");
}

TEST(DriverSettings, TheLimitTakesNoUnitsAndHasAMaximum) {
  EXPECT_EQ(settings_of({}).cache_limit, default_cache_limit);
  EXPECT_EQ(settings_of({"CUDA_CACHE_MAXSIZE=4G"}).cache_limit, 4U);
  EXPECT_EQ(settings_of({"CUDA_CACHE_MAXSIZE=-1"}).cache_limit, largest_cache_limit);
}

}  // namespace
}  // namespace jitprobe
