#include "os/process/child.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "os/process/helper_process.h"
#include "os/process/process_tree.h"

namespace jitprobe::os {
namespace {

using namespace std::chrono_literals;

// No test should come near this limit.
constexpr Nanos patience = 1min;

[[noreturn]] void idle_forever() {
  while (true) pause();
}

Child idle_child() { return Child::fork({.dies_with_parent = true}, idle_forever); }

// A child that starts an idle one, and exits with the number of the signal that ends that one.
struct Family {
  Family()
      : child(Child::fork({.dies_with_parent = true}, [this] {
          Child own = idle_child();
          write_all(news.write_end.get(), std::to_string(own.pid()));
          _exit(own.wait(patience).value().signal);
        })) {
    news.write_end.reset();
    std::string text;
    read_into(text, news.read_end.get(), 32);
    grandchild = std::stoi(text);
  }

  Pipe news = make_pipe();
  Child child;
  int grandchild = 0;
};

TEST(ForkedChild, ItsBodyEndsItAndAnExceptionIsAFailure) {
  EXPECT_TRUE(Child::fork({}, [] {}).wait(patience).value().is_success());
  EXPECT_EQ(Child::fork({}, [] { _exit(7); }).wait(patience).value().status, 7);
  EXPECT_EQ(Child::fork({}, [] { throw std::runtime_error(""); }).wait(patience).value().status, 1);
}

TEST(ForkedChild, KeepsItsStatusIfTheParentWasStartedWithChildrenIgnored) {
  Child parent = Child::fork({}, [] {
    std::signal(SIGCHLD, SIG_IGN);
    _exit(Child::fork({}, [] { _exit(7); }).wait(patience).value().status);
  });
  EXPECT_EQ(parent.wait(patience).value().status, 7);
}

TEST(ForkedChild, ThatCannotBeWaitedForIsNoSuccess) {
  Child child = Child::fork({}, [] {});
  ASSERT_EQ(waitpid(child.pid(), nullptr, 0), child.pid());
  EXPECT_FALSE(child.wait(patience).value().is_success());
}

TEST(ForkedChild, HasNoExitWhileItRunsAndKeepsTheOneItGets) {
  Child child = idle_child();
  EXPECT_FALSE(child.wait());
  child.kill();
  EXPECT_EQ(child.wait(patience).value().signal, SIGKILL);
  EXPECT_EQ(child.wait().value().signal, SIGKILL);
}

TEST(ForkedChild, DiesWithItsLastOwnerAndNotWithAnEarlierOne) {
  Pipe life = make_pipe();
  std::optional<Child> first(idle_child());
  life.write_end.reset();
  // The child holds the pipe's only write end, so its death makes the other end readable.
  const std::array end{life.read_end.get()};
  std::optional<Child> second(std::move(*first));
  first.reset();
  EXPECT_FALSE(wait_until_readable(end, {})[0]);
  second.reset();
  EXPECT_TRUE(wait_until_readable(end, patience)[0]);
}

TEST(Descendants, ASignalReachesThemButNeitherTheRootNorItsSibling) {
  Child sibling = idle_child();
  Family family;
  ProcessTree tree(family.child, "");
  tree.refresh();
  ASSERT_EQ(tree.pids(), std::vector{family.grandchild});
  tree.send(SIGKILL);
  EXPECT_EQ(family.child.wait(patience).value().status, SIGKILL);
  EXPECT_FALSE(sibling.wait());
  tree.refresh();
  EXPECT_TRUE(tree.is_empty());
}

TEST(HelperAnswers, AnyBytesComeBackWholeForEachQuestion) {
  HelperProcess helper([](const std::string& question) { return question + question; });
  for (const std::string& question :
       {std::string(), std::string("3:a\0b", 5), std::string(500'000, '7')}) {
    helper.ask(question);
    EXPECT_TRUE(helper.await(patience) == question + question) << question.size();
    EXPECT_FALSE(helper.is_busy());
  }
}

TEST(HelperAnswers, OneThatHangsStillOwesItsAnswerUntilItIsDismissed) {
  HelperProcess helper([](const std::string& /*question*/) -> std::string { idle_forever(); });
  helper.ask("");
  EXPECT_FALSE(helper.await(1ms));
  EXPECT_TRUE(helper.is_busy());
  helper.dismiss();
  EXPECT_FALSE(helper.await(patience));
  EXPECT_FALSE(helper.is_busy());
}

TEST(HelperAnswers, WorkThatThrowsGivesNone) {
  EXPECT_FALSE(run_in_helper([]() -> std::string { throw std::runtime_error(""); }, patience));
}

TEST(HelperAnswers, AHelperKeepsNoPipeOfItsParentsOpen) {
  Pipe pipe = make_pipe();
  HelperProcess helper([](const std::string& question) { return question; });
  helper.ask("started");
  ASSERT_EQ(helper.await(patience), "started");
  pipe.write_end.reset();
  EXPECT_TRUE(wait_until_readable(std::array{pipe.read_end.get()}, {})[0]);
}

}  // namespace
}  // namespace jitprobe::os
