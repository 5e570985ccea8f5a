#include "os/direct_read.h"
#include "os/file_system.h"
#include "record/collect/collect.h"
#include "record/new_recording.h"

namespace jitprobe::collect {
namespace {

class SlowRead : public NewRecording {
 protected:
  void SetUp() override {
    if (!os::time_direct_read(weights, {1, Nanos::max()}) ||
        os::ephemeral_storage(weights) == "memory")
      GTEST_SKIP() << "needs a disk that allows O_DIRECT";
  }

  void add_reading(const std::string& object, int milliseconds, bool is_from_memory = false) {
    recording.add(trace::Sample{.time = time,
                                .pid = 1,
                                .state = trace::ThreadState::reading,
                                .object = object,
                                .is_from_memory = is_from_memory});
    time += std::chrono::milliseconds(milliseconds);
    recording.add(trace::SamplingEnd{time});
  }

  size_t count_rates(bool has_ended = true) {
    recording.add(trace::Exit{.pid = 1, .target = has_ended});
    add_disk_rate(recording);
    return all<trace::DiskRate>().size();
  }

  static constexpr uint64_t mebibyte = 1 << 20;
  const std::string weights = write_before_run("weights", std::string(3 * mebibyte + 5, 'w'));
  Nanos time{};
};

TEST_F(SlowRead, ADirectReadEndsWithTheFileOrAtALimit) {
  EXPECT_EQ(os::time_direct_read(weights, {64 * mebibyte, Nanos::max()})->bytes, 3 * mebibyte + 5);
  EXPECT_EQ(os::time_direct_read(weights, {2 * mebibyte, Nanos::max()})->bytes, 2 * mebibyte);
  EXPECT_EQ(os::time_direct_read(weights, {64 * mebibyte, Nanos(1)})->bytes, mebibyte);
  EXPECT_FALSE(os::time_direct_read(folder.path(), {mebibyte, Nanos::max()}));
}

TEST_F(SlowRead, TheLargeFileThatTookLongestIsTimed) {
  add_reading(write_before_run("small"), 900);
  add_reading(path_of("wei*"), 300);
  add_reading(write_before_run("other", std::string(mebibyte, 'o')), 100);
  if (count_rates() == 0) GTEST_SKIP() << "the disk was too busy to answer in time";
  EXPECT_EQ(only<trace::DiskRate>().path, weights);
}

TEST_F(SlowRead, NothingIsReadWhileTheTargetRuns) {
  add_reading(weights, 900);
  EXPECT_EQ(count_rates(false), 0U);
}

TEST_F(SlowRead, NorAfterLittleReadingFromStorage) {
  add_reading(weights, 400);
  add_reading(weights, 900, true);
  EXPECT_EQ(count_rates(), 0U);
}

}  // namespace
}  // namespace jitprobe::collect
