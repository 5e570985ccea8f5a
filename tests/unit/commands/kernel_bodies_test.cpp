#include "commands/repro/kernel_bodies.h"

#include <gtest/gtest.h>

namespace jitprobe::commands::repro {
namespace {

TEST(KernelBodies, OnlyOtherKernelsAreEmptiedWhateverCommentsAndTextsHold) {
  const std::string head =
      ".file 1 \"a{.entry b\"\n.extern .entry declared();\n.func f() { ret; }\n.global .b8 t[1] = "
      "{1};\n";
  const std::string ptx =
      head +
      ".entry one(.param .u64 p) .pragma \"x\"; { /* } */ { mov; } // }\n}\n.entry two() {two;}";
  const std::vector<Body> bodies = find_bodies(ptx, false);
  ASSERT_EQ(bodies.size(), 2);
  EXPECT_EQ(with_only(ptx, bodies, "two"),
            head + ".entry one(.param .u64 p) .pragma \"x\"; { ret; }\n.entry two() {two;}");
}

TEST(KernelBodies, InRelocatableCodeAKernelKeepsWhatItCallsAndAFunctionStandsAlone) {
  const auto code = [](const std::string& outer, const std::string& inner,
                       const std::string& other) {
    return ".func inner();\n.func (.param .b32 result) outer(.param .b32 x) {" + outer +
           "}\n.func inner() {" + inner + "}\n.func inner2() {" + other + "}\n";
  };
  const std::string kernel = ".entry k() {call (r),outer,(x);}";
  const std::string ptx = code("call inner;", "slow;", "slower;") + kernel;
  const std::vector<Body> bodies = find_bodies(ptx, true);
  EXPECT_EQ(with_only(ptx, bodies, "k"), code("call inner;", "slow;", " trap; ") + kernel);
  EXPECT_EQ(with_only(ptx, bodies, "outer"),
            code("call inner;", " trap; ", " trap; ") + ".entry k() { ret; }");
}

TEST(KernelBodies, DebugDataKeepsAllBodies) {
  const std::string ptx = ".entry one() {a;} .entry two() {b;} .section .debug_info { }";
  EXPECT_EQ(with_only(ptx, find_bodies(ptx, false), "two"), ptx);
}

}  // namespace
}  // namespace jitprobe::commands::repro
