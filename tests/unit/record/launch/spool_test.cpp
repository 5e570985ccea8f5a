#include "record/launch/spool.h"

#include <gtest/gtest.h>

#include "os/files.h"
#include "trace/loss_flag.h"
#include "trace/spool_files.h"

namespace jitprobe::launch {
namespace {

class Spooling : public testing::Test {
 protected:
  // A probe opens the spool by its name for each record.
  void append(std::string_view text) const {
    ASSERT_EQ(os::write_all(os::open_for_appending(spool.path()).get(), text), 0);
  }

  void rotate() {
    append(std::string(trace::spool_rotation_size - 1, 'x') + '\n');
    ASSERT_EQ(spool.read_lines().size(), trace::spool_rotation_size);
  }

  Spool spool;
};

TEST_F(Spooling, ALineIsGivenOutOnceAndOnlyWhenItIsWhole) {
  append("one\ntw");
  EXPECT_EQ(spool.read_lines(), "one\n");
  EXPECT_EQ(spool.read_lines(), "");
  append("o\n");
  EXPECT_EQ(spool.read_lines(), "two\n");
}

TEST_F(Spooling, AFullFileIsReplacedAndALateWriteToItStillComesFirst) {
  const os::Descriptor opened_early = os::open_for_appending(spool.path());
  rotate();
  EXPECT_EQ(os::status_of(spool.path().c_str()).value().size, 0U);
  append("new\n");
  ASSERT_EQ(os::write_all(opened_early.get(), "old\n"), 0);
  EXPECT_EQ(spool.read_lines(), "old\nnew\n");
  EXPECT_FALSE(spool.has_lost_records());
}

TEST_F(Spooling, ALossIsRememberedAfterItsFileHasBeenClosed) {
  trace::set_loss_flag(spool.path().c_str(), true);
  constexpr int more_than_stay_open = 34;
  for (int count = 0; count < more_than_stay_open; ++count) {
    rotate();
    ASSERT_TRUE(spool.has_lost_records()) << count;
  }
}

TEST_F(Spooling, ARemovedFileCountsAsALoss) {
  append("kept\n");
  ASSERT_TRUE(os::remove_file(spool.path()));
  EXPECT_EQ(spool.read_lines(), "kept\n");
  EXPECT_TRUE(spool.has_lost_records());
}

TEST_F(Spooling, OtherUsersMayWriteToItButNeitherReadNorListIt) {
  const std::string& path = spool.path();
  EXPECT_EQ(os::status_of(path.c_str()).value().permissions & 0777U, 0622U);
  const std::string folder = path.substr(0, path.rfind('/'));
  EXPECT_EQ(os::status_of(folder.c_str()).value().permissions & 0777U, 0711U);
}

}  // namespace
}  // namespace jitprobe::launch
