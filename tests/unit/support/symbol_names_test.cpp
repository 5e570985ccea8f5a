#include "support/symbol_names.h"

#include <gtest/gtest.h>

namespace jitprobe {
namespace {

TEST(ReadableSymbol, AWholeSymbolIsDemangledAndOtherTextStays) {
  EXPECT_EQ(readable_symbol("_ZN3gmx4planEi"), "gmx::plan");
  for (const char* text : {"", "main", "<module>", "_Z", "_Zebra", "a..b"})
    EXPECT_EQ(readable_symbol(text), text);
}

TEST(ReadableSymbol, OneThatIsCutShortKeepsItsLeadingNames) {
  EXPECT_EQ(readable_symbol("_ZN3c1012function_refIFvPPcPKlllEE11callback_fnIZN2at18Tens"),
            "c10::function_ref");
  EXPECT_EQ(readable_symbol("_ZZNK2at12_GLOBAL__N_14fillIZN"), "at::fill");
  EXPECT_EQ(readable_symbol("_ZNSt6vectorIi"), "std::vector");
  EXPECT_EQ(readable_symbol("_ZN2at99cut"), "at::cut");
}

TEST(ReadableSymbol, RustsLosesItsEscapesAndItsHash) {
  EXPECT_EQ(
      readable_symbol("_ZN71_$LT$core..hash..sip..Hasher$LT$S$GT$$u20$as$u20$core..hash..Hasher"
                      "$GT$5write17h27eb8021867d914fE.llvm.14858458327640404328"),
      "<core::hash::sip::Hasher<S> as core::hash::Hasher>::write");
}

}  // namespace
}  // namespace jitprobe
