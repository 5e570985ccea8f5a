#pragma once

#include "timeline/category.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

// One span in the words of a report.
struct SpanSummary {
  Category category{};
  std::string owner;
  std::string description;  // "compiling PTX from libfoo.so"
  std::string api;          // The library function that led to it; may be empty.
  Nanos at{};               // Since exec.
  Nanos time{};
};

SpanSummary summarise_span(const Timeline& timeline, const Span& span);

}  // namespace jitprobe::analysis
