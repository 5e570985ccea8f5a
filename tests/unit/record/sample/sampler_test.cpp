#include "record/sample/sampler.h"

#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "os/file_status.h"
#include "os/process/proc.h"
#include "record/new_recording.h"
#include "record/sample/process_sampler.h"

namespace jitprobe::sample {
namespace {

using namespace std::chrono_literals;
using trace::ThreadState;

class Sampled : public NewRecording {
 protected:
  static os::Child start(const std::function<void()>& body) {
    return os::Child::fork({.dies_with_parent = true}, body);
  }

  static void sleep_long() { sleep(600); }

  // Null unless the latest sample of some thread has that state.
  const trace::Sample* find(ThreadState state) const {
    std::map<int, const trace::Sample*> latest;
    for (const auto* sample : all<trace::Sample>()) latest[sample->thread] = sample;
    for (const auto& [thread, sample] : latest) {
      if (sample->state == state) return sample;
    }
    return nullptr;
  }

  // The limit only keeps a failure from hanging.
  const trace::Sample& look_until(ThreadState state, const std::function<void()>& look) const {
    for (const Nanos limit = os::now() + 1min; os::now() < limit;) {
      look();
      if (const trace::Sample* sample = find(state)) return *sample;
      std::this_thread::sleep_for(1ms);
    }
    throw std::runtime_error("no thread came into that state");
  }

  const trace::Sample& sample_until(Sampler& sampler, ThreadState state) const {
    return look_until(state, [&sampler] { sampler.look_if_due(); });
  }
};

TEST_F(Sampled, AChildOfTheTargetIsFollowed) {
  const os::Child target = start([] {
    const os::Child own = start(sleep_long);
    waitpid(own.pid(), nullptr, 0);
  });
  Sampler sampler(recording, target.pid(), os::pid_namespace_of(), os::now());
  EXPECT_EQ(sample_until(sampler, ThreadState::child).pid, target.pid());
  const int sleeper = sample_until(sampler, ThreadState::sleeping).pid;
  EXPECT_EQ(os::children_of(target.pid()), std::vector{sleeper});
  EXPECT_EQ(all<trace::Sample>().front()->pid, target.pid());
  sampler.finish();
  EXPECT_GE(only<trace::SamplingEnd>().time, all<trace::Sample>().back()->time);
}

TEST_F(Sampled, ALockIsNamedWithItsHolder) {
  const std::string lock = write_during_run("lock");
  const os::Descriptor held = os::open_for_reading(lock);
  ASSERT_EQ(flock(held.get(), LOCK_EX), 0);
  const os::Child target = start([&lock] { flock(os::open_for_reading(lock).get(), LOCK_EX); });
  Sampler sampler(recording, target.pid(), os::pid_namespace_of(), os::now());
  EXPECT_EQ(sample_until(sampler, ThreadState::lock).object, lock);
  sampler.finish();
  ASSERT_FALSE(all<trace::AwaitedFile>().empty());
  EXPECT_EQ(all<trace::AwaitedFile>().back()->holder, getpid());
  EXPECT_FALSE(all<trace::AwaitedFile>().back()->is_holder_in_run);
}

class OneSampledProcess : public Sampled {
 protected:
  // Look number n is at n seconds.
  bool look() {
    const Nanos previous = std::chrono::seconds(looks++);
    std::vector<int> children;
    const bool lives = sampler.look({looks, previous, previous + 1s}, children);
    recording.add_lines(std::exchange(shared.records.lines, ""));
    return lives;
  }

  const trace::Sample& await(ThreadState state) {
    return look_until(state, [this] { look(); });
  }

  os::Child target = start(sleep_long);
  SharedTables shared;
  ProcessSampler sampler{target.pid(), os::pid_namespace_of(), shared};
  uint64_t looks = 0;
};

TEST_F(OneSampledProcess, AThreadThatStaysAsItIsIsRecordedOnce) {
  await(ThreadState::sleeping);
  look();
  const size_t samples = all<trace::Sample>().size();
  for (int count = 0; count < 20; ++count) ASSERT_TRUE(look());
  EXPECT_EQ(all<trace::Sample>().size(), samples);
  EXPECT_EQ(all<trace::SampledProcess>().at(0)->executable, os::own_executable());
  EXPECT_EQ(all<trace::SampledProcess>().at(0)->parent, getpid());
}

TEST_F(OneSampledProcess, AStoppedThreadIsNotInItsCallAnyMore) {
  await(ThreadState::sleeping);
  target.send(SIGSTOP);
  EXPECT_EQ(await(ThreadState::stopped).thread, target.pid());
}

TEST_F(OneSampledProcess, ItsEndIsPutHalfwayBetweenTwoLooks) {
  await(ThreadState::sleeping);
  target.kill();
  ASSERT_TRUE(target.wait(1min));
  EXPECT_FALSE(look());
  ASSERT_NE(find(ThreadState::gone), nullptr);
  EXPECT_EQ(find(ThreadState::gone)->time, std::chrono::seconds(looks) - 500ms);
}

class Awaited : public NewRecording {
 protected:
  const trace::AwaitedFile& look_at(const std::string& path, const std::set<int>& pids = {}) {
    files.add(path);
    files.start_look(pids);
    files.await_look(1min);
    return *all<trace::AwaitedFile>().at(looks++);
  }

  AwaitedFiles files{recording};
  size_t looks = 0;
};

TEST_F(Awaited, AFileIsSeenToAppearWithItsAge) {
  EXPECT_FALSE(look_at(path_of("done")).exists);
  const trace::AwaitedFile& file = look_at(write_before_run("done", ""));
  EXPECT_TRUE(file.exists && file.is_empty);
  EXPECT_GE(file.age, 1h);
  EXPECT_EQ(file.holder, 0);
}

TEST_F(Awaited, AFolderIsEmptyUntilItHoldsAFile) {
  EXPECT_TRUE(look_at(folder.path()).is_empty);
  write_during_run("inside", "");
  EXPECT_FALSE(look_at(folder.path()).is_empty);
}

TEST_F(Awaited, AHolderIsInTheRunOnlyIfItIsAmongItsProcesses) {
  const std::string lock = write_during_run("lock");
  const os::Descriptor held = os::open_for_reading(lock);
  ASSERT_EQ(flock(held.get(), LOCK_EX), 0);
  EXPECT_FALSE(look_at(lock).is_holder_in_run);
  const trace::AwaitedFile& file = look_at(lock, {getpid()});
  EXPECT_TRUE(file.is_holder_in_run);
  EXPECT_EQ(file.holder_executable, os::own_executable());
}

}  // namespace
}  // namespace jitprobe::sample
