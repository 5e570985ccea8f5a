#include "repro/kernel_bodies.h"

#include <gtest/gtest.h>

namespace jitprobe::repro {
namespace {

TEST(KernelBodies, OnlyOtherKernelsAreEmptiedWhateverCommentsAndTextsHold) {
  const std::string head =
      ".file 1 \"a{.entry b\"\n.extern .entry declared();\n.func f() { ret; }\n.global .b8 t[1] = "
      "{1};\n";
  const std::string ptx =
      head +
      ".entry one(.param .u64 p) .pragma \"x\"; { /* } */ { mov; } // }\n}\n.entry two() {two;}";
  const std::vector<KernelBody> bodies = find_kernel_bodies(ptx);
  ASSERT_EQ(bodies.size(), 2);
  EXPECT_EQ(with_only_kernel(ptx, bodies, "two"),
            head + ".entry one(.param .u64 p) .pragma \"x\"; { ret; }\n.entry two() {two;}");
}

TEST(KernelBodies, DebugDataKeepsAllBodies) {
  const std::string ptx = ".entry one() {a;} .entry two() {b;} .section .debug_info { }";
  EXPECT_EQ(with_only_kernel(ptx, find_kernel_bodies(ptx), "two"), ptx);
}

}  // namespace
}  // namespace jitprobe::repro
