#include "cuda/image/selection.h"

#include <gtest/gtest.h>

#include <random>

#include "cuda/arch/gpu_table.h"
#include "cuda/arch/gpus.h"
#include "cuda/image/names.h"
#include "cuda/image/vendor.h"

namespace jitprobe::image {
namespace {

std::string picked(std::string_view list, const Host& host) {
  const Entries entries = parse_entries(list);
  const auto index = select_entry(entries, host).entry;
  return index ? entry_name(entries[*index]) : "nothing";
}

TEST(EntryChoice, MachineCodeServesLaterMinorsOfItsMajorAndBeatsPtx) {
  EXPECT_EQ(picked("compute_89@8.0 sm_80 sm_86 sm_90", {{89}}), "sm_86");
  EXPECT_EQ(picked("sm_86", {{80}}), "nothing");
  EXPECT_EQ(picked("sm_86", {{90}}), "nothing");
}

TEST(EntryChoice, TheHighestFittingPtxIsCompiled) {
  EXPECT_EQ(picked("compute_75@8.0 compute_86@8.0 compute_100@8.7 lto_90", {{90}}), "compute_86");
}

TEST(EntryChoice, SuffixesNarrowWhatFits) {
  EXPECT_EQ(picked("sm_100a compute_100a@8.8", {{103}}), "nothing");
  EXPECT_EQ(picked("compute_100f@8.8", {{103}}), "compute_100f");
  EXPECT_EQ(picked("compute_100f@8.8", {{120}}), "nothing");
}

TEST(EntryChoice, VariablesAndTheDriversLimitChangeTheVerdict) {
  const Entries both = parse_entries("sm_90 compute_90@9.1");
  EXPECT_EQ(select_entry(both, {{90}, PtxVersion{9, 0}}).verdict, Verdict::native);
  EXPECT_EQ(select_entry(both, {{100}, PtxVersion{9, 0}}).verdict, Verdict::ptx_too_new);
  EXPECT_EQ(select_entry(both, {.gpu = {90}, .force_jit = true}).verdict, Verdict::jit);
  EXPECT_EQ(select_entry(both, {.gpu = {100}, .disable_jit = true}).verdict, Verdict::jit_disabled);
}

Entries random_entries(std::mt19937& random) {
  constexpr std::array suffixes{Arch::Suffix::none, Arch::Suffix::none, Arch::Suffix::family,
                                Arch::Suffix::specific};
  Entries entries(random() % 5);
  for (Entry& entry : entries) {
    entry = {
        random() % 2 == 0 ? CodeKind::cubin : CodeKind::ptx,
        {cuda::known_gpus()[random() % cuda::known_gpus().size()].number, suffixes[random() % 4]}};
  }
  return entries;
}

TEST(EntryChoice, ThePickFitsIgnoresOrderAndIsNeverHurtByAnotherEntry) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    Entries entries = random_entries(random);
    const Host host{{cuda::current_gpus()[random() % cuda::current_gpus().size()].number}};
    const EntryChoice selection = select_entry(entries, host);
    const auto fitting = [&host](const Entry& entry) { return fits(entry, host.gpu); };
    ASSERT_EQ(selection.entry.has_value(), std::ranges::any_of(entries, fitting)) << round;
    if (!selection.entry) continue;
    const Entry pick = entries[*selection.entry];
    ASSERT_TRUE(fitting(pick)) << round;
    std::ranges::shuffle(entries, random);
    ASSERT_EQ(entries[select_entry(entries, host).entry.value()], pick) << round;
    std::ranges::copy(random_entries(random), std::back_inserter(entries));
    ASSERT_EQ(std::max(select_entry(entries, host).verdict, selection.verdict), selection.verdict);
  }
}

TEST(Entries, AreReadAsTheyAreWritten) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    for (const Entry& entry : random_entries(random)) {
      std::string text;
      append_entry(text, entry);
      ASSERT_EQ(parse_entry(text), entry) << text;
    }
  }
  EXPECT_TRUE(parse_entries("sm_90 sm_x").empty());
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
