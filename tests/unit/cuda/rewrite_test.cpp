#include "cuda/rewrite/rewrite.h"

#include <gtest/gtest.h>

#include <random>

#include "cuda/rewrite/container_writer.h"
#include "support/error.h"

namespace jitprobe::rewrite {
namespace {

TEST(Splices, GiveWhatTheSameEditsOfAStringGive) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string original(300, ' ');
    for (char& byte : original) byte = static_cast<char>('a' + random() % 26);
    std::string expected = original;
    Splices splices{Bytes(original)};
    // From the end, so that the offsets of the original hold for the string too.
    for (uint64_t end = original.size() - 1; end > 40; end -= 1 + random() % 20) {
      const uint64_t size = random() % 20;
      const uint64_t zeros = random() % 20;
      end -= size;
      splices.replace(end, size, Pieces().add_zeros(zeros));
      expected.replace(end, size, zeros, '\0');
    }
    EXPECT_EQ(splices.result().joined(), expected);
    EXPECT_EQ(splices.new_offset(original.size() - 1), expected.size() - 1);
  }
}

TEST(Splices, RefuseRangesThatOverlapOrLeaveTheFile) {
  Splices splices(Bytes("0123456789"));
  EXPECT_THROW(splices.replace(8, 3, {}), Error);
  splices.replace(2, 4, {});
  splices.replace(5, 1, {});
  EXPECT_THROW(splices.result(), Error);
}

class BarePtx : public testing::Test {
 protected:
  std::string text_ = ".version 8.0\n.target sm_90a\n" + std::string(5000, ' ') + ".entry k() {}";
  image::Modules modules_ = image::find_modules(Bytes(text_));
  Pieces container_ = container_of(copied_entry(modules_.front().container.entries.front()));
};

TEST_F(BarePtx, ReadsBackFromAContainerWhetherCompressedOrNot) {
  const Pieces compressed = compressed_container(container_);
  EXPECT_LT(compressed.size(), container_.size() / 10);
  for (const std::string& bytes : {container_.joined(), compressed.joined()}) {
    const image::Container read = image::parse_container(Bytes(bytes));
    std::string storage;
    EXPECT_EQ(entries_of(read), entries_of(modules_.front().container));
    EXPECT_EQ(unpack(read.entries.front(), storage).text(), text_);
  }
}

TEST_F(BarePtx, TheCheckNoticesAContainerThatWasNotReplaced) {
  Replacements emptied;
  emptied.set(modules_.front(), container_of({}));
  EXPECT_NO_THROW(check_rewritten(Bytes(container_of({}).joined()), modules_, emptied));
  EXPECT_THROW(check_rewritten(Bytes(container_.joined()), modules_, emptied), Error);
}

}  // namespace
}  // namespace jitprobe::rewrite
