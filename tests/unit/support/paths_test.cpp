#include "support/paths.h"

#include <gtest/gtest.h>

#include "support/python_package.h"

namespace jitprobe {
namespace {

TEST(Paths, TheFolderOfABareNameOrTheRoot) {
  EXPECT_EQ(folder_of("/a/b"), "/a");
  EXPECT_EQ(folder_of("/a"), "/");
  EXPECT_EQ(folder_of("a"), ".");
}

TEST(Paths, ASafeStemIsNoOptionHiddenFileOrPath) {
  EXPECT_EQ(safe_stem("/x/-rf $(id).so"), "_-rf___id_.so");
  EXPECT_EQ(safe_stem("/x/.."), "_..");
  EXPECT_EQ(safe_stem("/x/"), "_");
}

TEST(Paths, ThePythonPackageOfAFile) {
  EXPECT_EQ(python_package_of("/v/site-packages/numpy/core/x.so"), "numpy");
  EXPECT_EQ(python_package_of("/v/dist-packages/numpy.libs/y.so"), "numpy");
  EXPECT_EQ(python_package_of("/v/site-packages/__pycache__/six.pyc"), "six");
  EXPECT_EQ(python_package_of("/usr/lib/libz.so"), "");
}

}  // namespace
}  // namespace jitprobe
