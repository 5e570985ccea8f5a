#include "cuda/image/selection.h"

#include <gtest/gtest.h>

#include "cuda/image/names.h"
#include "cuda/image/vendor.h"

namespace jitprobe::image {
namespace {

std::string picked(std::string_view list, const Host& host) {
  const Entries entries = parse_entries(list);
  const auto index = select_entry(entries, host).entry;
  return index ? entry_name(entries[*index]) : "nothing";
}

TEST(Selection, MachineCodeServesLaterMinorsOfItsMajorAndBeatsPtx) {
  EXPECT_EQ(picked("compute_89@8.0 sm_80 sm_86 sm_90", {{89}}), "sm_86");
  EXPECT_EQ(picked("sm_86", {{80}}), "nothing");
  EXPECT_EQ(picked("sm_86", {{90}}), "nothing");
}

TEST(Selection, TheHighestFittingPtxIsCompiled) {
  EXPECT_EQ(picked("compute_75@8.0 compute_86@8.0 compute_100@8.7 lto_90", {{90}}), "compute_86");
}

TEST(Selection, SuffixesNarrowWhatFits) {
  EXPECT_EQ(picked("sm_100a compute_100a@8.8", {{103}}), "nothing");
  EXPECT_EQ(picked("compute_100f@8.8", {{103}}), "compute_100f");
  EXPECT_EQ(picked("compute_100f@8.8", {{120}}), "nothing");
}

TEST(Selection, VariablesAndTheDriversLimitChangeTheVerdict) {
  const Entries both = parse_entries("sm_90 compute_90@9.1");
  EXPECT_EQ(select_entry(both, {{90}, PtxVersion{9, 0}}).verdict, Verdict::native);
  EXPECT_EQ(select_entry(both, {{100}, PtxVersion{9, 0}}).verdict, Verdict::ptx_too_new);
  EXPECT_EQ(select_entry(both, {.gpu = {90}, .force_jit = true}).verdict, Verdict::jit);
  EXPECT_EQ(select_entry(both, {.gpu = {100}, .disable_jit = true}).verdict, Verdict::jit_disabled);
}

TEST(Vendor, OnlyNvidiasOwnNamesCount) {
  for (const char* name :
       {"/x/libcublasLt.so.13", "libcudnn_ops.so.9", "cublas64_12.dll", "libcufft_static.a"}) {
    EXPECT_TRUE(is_vendor_library(name)) << name;
  }
  for (const char* name :
       {"libcuda_utils.so", "libcublas_helpers.so", "cublas", "libtorch_cuda.so"}) {
    EXPECT_FALSE(is_vendor_library(name)) << name;
  }
}

}  // namespace
}  // namespace jitprobe::image
