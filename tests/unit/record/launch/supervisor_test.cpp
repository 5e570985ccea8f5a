#include "record/launch/supervisor.h"

#include <gtest/gtest.h>

#include "cuda/variables/names.h"
#include "os/process/proc.h"

namespace jitprobe::launch {
namespace {

// No probe lies beside the tests, so a script writes the records that one would.
class Supervised : public testing::Test {
 protected:
  Supervisor& start(const std::string& script) {
    plan.command = {"sh", "-c", script};
    plan.skips_samples = true;
    return supervisor.emplace(plan, signals, recording);
  }

  Ending run(const std::string& script) {
    start(script).record([] {});
    supervisor->close_trace();
    return supervisor->wait();
  }

  template <class Record>
  static std::string command_to_emit(const Record& record) {
    std::string line;
    trace::encode(line, record);
    return format("printf %s {} >>\"${}\";",
                  shell_command({line.substr(0, line.size() - 1)}) + "'\n'",
                  variable::trace_files[0]);
  }

  std::vector<trace::Cause> causes() const {
    std::vector<trace::Cause> found;
    for (const auto* mark : recording.trace().all<trace::Mark>()) found.push_back(mark->cause);
    return found;
  }

  void TearDown() override {
    if (supervisor) supervisor->kill_tree();
  }

  LaunchPlan plan;
  os::Signals signals;
  trace::Recording recording{nullptr};
  std::optional<Supervisor> supervisor;
};

TEST_F(Supervised, TheTargetsCommandAndStatusAreRecorded) {
  EXPECT_EQ(run("exit 3").status, 3);
  EXPECT_EQ(recording.trace().header.command.back(), "exit 3");
  const trace::Exit& exit = *recording.trace().all<trace::Exit>().at(0);
  EXPECT_TRUE(exit.target);
  EXPECT_EQ(exit.status, 3);
}

TEST_F(Supervised, ACommandThatIsNotThereIsAnError) {
  plan.command = {"/no/such/command"};
  EXPECT_THROW(Supervisor(plan, signals, recording), os::SpawnError);
}

TEST_F(Supervised, TheTargetsLastRecordComesBeforeItsExit) {
  run(command_to_emit(trace::UnknownCall{1, "cuLast"}));
  std::string order;
  for (const trace::Record& record : recording.trace().records) {
    if (std::holds_alternative<trace::UnknownCall>(record)) order += "record ";
    if (std::holds_alternative<trace::Exit>(record)) order += "exit";
  }
  EXPECT_EQ(order, "record exit");
}

TEST_F(Supervised, AFailureIsNotTheExitThatWasAwaited) {
  plan.until = parse_until("exit");
  run("exit 1");
  EXPECT_TRUE(causes().empty());
}

TEST_F(Supervised, StartUpEndsWithTheFirstKernelAndTheTargetRunsOn) {
  plan.until = parse_until("first-kernel");
  const trace::Span launch{
      .time = Nanos(5), .pid = 1, .kind = trace::SpanKind::launch, .outcome = {.end = Nanos(8)}};
  start(command_to_emit(launch) + "exec sleep 600").record([] {});
  ASSERT_EQ(causes(), std::vector{trace::Cause::until});
  EXPECT_EQ(recording.trace().all<trace::Mark>()[0]->time, Nanos(8));
  EXPECT_FALSE(supervisor->has_ended());
}

TEST_F(Supervised, ATimeOutIsMarkedAndEndsTheTarget) {
  plan.timeout = std::chrono::milliseconds(1);
  const Ending ending = run("exec sleep 600");
  EXPECT_TRUE(ending.timed_out);
  EXPECT_EQ(ending.signal, SIGTERM);
  EXPECT_EQ(causes(), std::vector{trace::Cause::timeout});
}

TEST_F(Supervised, ASignalToJitprobeAloneIsPassedOn) {
  const Ending ending = run("kill -TERM $PPID; exec sleep 600");
  EXPECT_EQ(ending.interrupted_by, SIGTERM);
  EXPECT_EQ(causes(), std::vector{trace::Cause::signal});
  EXPECT_EQ(ending.signal, SIGTERM);
}

TEST_F(Supervised, AChildThatOutlivesTheTargetIsRecordedAndCanBeEnded) {
  // A subshell has its environment from the start, while a new program has none during its exec.
  run("(while :; do sleep 600; done) & exit");
  const trace::ProcessState& left = *recording.trace().all<trace::ProcessState>().at(0);
  EXPECT_TRUE(left.outlives_target);
  EXPECT_FALSE(left.has_driver);
  supervisor->kill_tree();
  EXPECT_FALSE(os::is_running(left.pid));
}

}  // namespace
}  // namespace jitprobe::launch
