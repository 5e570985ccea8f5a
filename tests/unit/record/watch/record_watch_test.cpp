#include "record/watch/record_watch.h"

#include <gtest/gtest.h>

namespace jitprobe::watch {
namespace {

using namespace std::chrono_literals;

class GrowingTrace : public testing::Test {
 protected:
  void add(const trace::Record& record) {
    recorded.add(record);
    watch.catch_up(recorded);
  }

  void begin(trace::SpanKind kind, int pid, uint64_t id) {
    add(trace::Span{.pid = pid, .id = id, .kind = kind});
  }

  trace::Trace recorded;
  RecordWatch watch{"ready"};
};

TEST_F(GrowingTrace, TheFirstKernelIsTheFirstLaunchToEndWithoutError) {
  for (const uint64_t id : {1U, 2U, 3U}) begin(trace::SpanKind::launch, 1, id);
  add(trace::SpanEnd{.pid = 1, .id = 1, .outcome = {.end = 1s, .result = 209}});
  EXPECT_FALSE(watch.first_kernel());
  add(trace::SpanEnd{.pid = 1, .id = 3, .outcome = {.end = 2s}});
  add(trace::SpanEnd{.pid = 1, .id = 2, .outcome = {.end = 3s}});
  EXPECT_EQ(watch.first_kernel(), 2s);
}

TEST_F(GrowingTrace, OnlyTheEndOfTheNamedRangeIsAwaited) {
  add(trace::Range{.pid = 1, .name = "ready soon", .end = 1s});
  add(trace::Range{.pid = 1, .id = 1, .name = "ready"});
  EXPECT_FALSE(watch.awaited_range_end());
  add(trace::SpanEnd{.pid = 1, .source = trace::Source::nvtx, .id = 1, .outcome = {.end = 2s}});
  EXPECT_EQ(watch.awaited_range_end(), 2s);
}

TEST_F(GrowingTrace, ANewProcessIsHandedOutOnce) {
  add(trace::Process{.pid = 1});
  EXPECT_EQ(watch.take_new_processes(), std::set{1});
  add(trace::Process{.pid = 2});
  EXPECT_EQ(watch.take_new_processes(), std::set{2});
}

TEST_F(GrowingTrace, AProcessIsBusyInASpanUntilThatEndsOrItExits) {
  for (const int pid : {1, 2, 3}) begin(trace::SpanKind::context, pid, 1);
  add(trace::Range{.pid = 4, .id = 1, .name = "step"});
  add(trace::SpanEnd{.pid = 1, .id = 1});
  add(trace::Exit{.pid = 2});
  EXPECT_EQ(watch.busy_processes(recorded), std::set{3});
}

TEST_F(GrowingTrace, LoadingOrStartingTheDriverMakesAUserOfIt) {
  add(trace::Span{.pid = 1, .kind = trace::SpanKind::library_map, .file = "/libcudart.so.13"});
  add(trace::Span{.pid = 2, .kind = trace::SpanKind::library_map, .file = "/libcuda.so.1"});
  begin(trace::SpanKind::driver_init, 3, 1);
  EXPECT_EQ(watch.driver_users(), (std::set{2, 3}));
}

TEST_F(GrowingTrace, OnlyAProcessWithATracerIsDebuggedUnlessAllAre) {
  for (const int pid : {1, 2}) {
    add(trace::Process{.pid = pid});
    add(trace::Setting{.pid = pid, .tracer = pid == 2 ? "gdb" : ""});
  }
  EXPECT_EQ(watch.debugged_processes(false), (std::map<int, int>{{2, 2}}));
  EXPECT_EQ(watch.debugged_processes(true).size(), 2U);
}

}  // namespace
}  // namespace jitprobe::watch
