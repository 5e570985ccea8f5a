#include "record/watch/awaited_records.h"

namespace jitprobe::watch {
namespace {

void keep_earliest(std::optional<Nanos>& earliest, Nanos time) {
  earliest = std::min(earliest.value_or(time), time);
}

}  // namespace

void AwaitedRecords::catch_up(const trace::Trace& trace) {
  for (; records_seen_ < trace.records.size(); ++records_seen_) {
    const trace::Record& record = trace.records[records_seen_];
    if (const auto* span = std::get_if<trace::Span>(&record)) {
      if (span->kind == trace::SpanKind::launch && !first_kernel_) open_launches_.push_back(span);
    } else if (const auto* range = std::get_if<trace::Range>(&record)) {
      if (!range_.empty() && range->name == range_ && !range_end_) open_ranges_.push_back(range);
    }
  }
  for (const trace::Span* launch : open_launches_) {
    if (!launch->is_open && launch->outcome.result == 0)
      keep_earliest(first_kernel_, launch->outcome.end);
  }
  for (const trace::Range* range : open_ranges_) {
    if (!range->is_open) keep_earliest(range_end_, range->end);
  }
  std::erase_if(open_launches_, [](const trace::Span* launch) { return !launch->is_open; });
  std::erase_if(open_ranges_, [](const trace::Range* range) { return !range->is_open; });
}

}  // namespace jitprobe::watch
