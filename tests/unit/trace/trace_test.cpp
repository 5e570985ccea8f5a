#include "trace/trace.h"

#include <gtest/gtest.h>

#include "trace/records.h"

namespace jitprobe::trace {
namespace {

using namespace std::chrono_literals;

const Span& span_at(const Trace& trace, size_t index) {
  return std::get<Span>(trace.records.at(index));
}

TEST(Pairing, AnEndGoesToTheSpanOfItsProcessAndSource) {
  Trace trace;
  trace.add(Span{.pid = 1, .id = 7});
  trace.add(Span{.pid = 1, .source = Source::cupti, .id = 7});
  trace.add(SpanEnd{.pid = 2, .id = 7, .outcome = {.end = 1s}});
  trace.add(
      SpanEnd{.pid = 1, .source = Source::cupti, .id = 7, .outcome = {.end = 2s, .result = 209}});
  EXPECT_TRUE(span_at(trace, 0).is_open);
  EXPECT_FALSE(span_at(trace, 1).is_open);
  EXPECT_EQ(span_at(trace, 1).outcome.result, 209);
  EXPECT_EQ(trace.open.size(), 1U);
}

TEST(Pairing, ASpanFromBeforeAnExecIsNotEndedAfterIt) {
  Trace trace;
  trace.add(Span{.pid = 1, .id = 1});
  trace.add(Process{.pid = 1});
  trace.add(SpanEnd{.pid = 1, .id = 1, .outcome = {.end = 1s}});
  EXPECT_TRUE(span_at(trace, 0).is_open);
}

TEST(Pairing, ARangeIsEndedByTheNvtxSource) {
  Trace trace;
  trace.add(Range{.pid = 1, .id = 1});
  trace.add(SpanEnd{.pid = 1, .source = Source::nvtx, .id = 1, .outcome = {.end = 3s}});
  EXPECT_EQ(std::get<Range>(trace.records[0]).end, 3s);
}

}  // namespace
}  // namespace jitprobe::trace
