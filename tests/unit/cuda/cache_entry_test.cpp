#include <gtest/gtest.h>

#include "cuda/cache/entry.h"
#include "cuda/cache/folder.h"
#include "os/files.h"
#include "support/views.h"

namespace jitprobe::cache {
namespace {

std::string drivers_entry() {
  return os::read_small_file(list_entries(FIXTURES "/cache").at(0).path);
}

TEST(CacheEntry, HoldsTheTargetAndThePtxThatWasCompiled) {
  const std::string file = drivers_entry();
  const Entry entry = parse_entry(file).value();
  EXPECT_EQ(entry.target, "sm_90");
  EXPECT_EQ(entry.ptx, essential_ptx(os::read_small_file(FIXTURES "/cached.ptx")));
  EXPECT_FALSE(kernels_of(entry).empty());
}

TEST(CacheEntry, CutAtAnyByteItIsNone) {
  const std::string file = drivers_entry();
  for (size_t size = 0; size < file.size(); ++size)
    ASSERT_FALSE(parse_entry(first(file, size))) << size;
}

TEST(CacheEntry, ItsBuildDateIsMadeSortable) {
  EXPECT_EQ(describe_build("Jul  7 202612:14:08"), "2026-07-07 12:14:08");
}

}  // namespace
}  // namespace jitprobe::cache
