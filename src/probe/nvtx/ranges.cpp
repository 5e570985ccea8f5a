#include "probe/nvtx/ranges.h"

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "cuda/variables/names.h"
#include "os/clock.h"
#include "probe/common/handle_table.h"
#include "probe/common/process_view.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;

constexpr uintptr_t always_recorded_of_a_name = 16;
constexpr int most_recorded_at_start = 2048;
constexpr int most_recorded_at_end = 16384;
constexpr Nanos slow_range = 1ms;

HandleTable uses_of_name;
std::atomic<int> recorded_at_start{0};
std::atomic<int> recorded_at_end{0};
std::string_view awaited_name;

bool is_recorded_at_start(std::string_view name) {
  const bool is_awaited = !name.empty() && name == awaited_name;
  if (!is_awaited && recorded_at_start.load(std::memory_order_relaxed) >= most_recorded_at_start)
    return false;
  const uintptr_t hash = hash_of(name);
  const uintptr_t uses = uses_of_name.get(hash);
  if (uses >= always_recorded_of_a_name) return false;
  uses_of_name.put(hash, uses + 1);
  ++recorded_at_start;
  return true;
}

// This source shares its errno with the target.
template <class Record>
void emit_quietly(const Record& record) {
  const KeptErrno kept_errno;
  emit(record);
}

void emit_range(const OpenRange& range, Nanos end) {
  emit_quietly(trace::Range{.time = range.start,
                            .thread = range.on_thread ? thread_id() : 0,
                            .id = range.id,
                            .name = {range.name.data(), range.name_size},
                            .domain = range.domain == nullptr ? "" : range.domain,
                            .end = end});
}

void fill(OpenRange& range, const char* domain, std::string_view name, bool on_thread) {
  range.start = os::now();
  range.id = 0;
  range.domain = domain;
  range.on_thread = on_thread;
  range.name_size = name.size();
  std::ranges::copy(name, range.name.begin());
}

}  // namespace

int* target_errno() { return &errno; }

bool start_recording_ranges() {
  // Each library that uses NVTX has a copy of it, and each copy calls us.
  static const bool has_started = [] {
    const KeptErrno kept_errno;
    char** environment = own_environment();
    awaited_name = value_of(environment, variable::awaited_range);
    return start_recording(trace::Source::nvtx, environment);
  }();
  return has_started;
}

void begin_range(OpenRange& range, const char* domain, std::string_view name, bool on_thread) {
  name = first(name, longest_range_name);
  fill(range, domain, name, on_thread);
  if (!is_recorded_at_start(name)) return;
  range.id = next_span_id();
  emit_range(range, {});
}

void end_range(const OpenRange& range) {
  const Nanos end = os::now();
  if (range.id != 0) {
    emit_quietly(trace::SpanEnd{.id = range.id, .outcome = {.end = end}});
  } else if (end - range.start < slow_range) {
    return;
  } else if (take_one(recorded_at_end, most_recorded_at_end)) {
    emit_range(range, end);
  } else {
    note_range_lost();
  }
}

void record_mark(const char* domain, std::string_view name) {
  name = first(name, longest_range_name);
  if (!is_recorded_at_start(name)) return;
  OpenRange mark;
  fill(mark, domain, name, true);
  emit_range(mark, mark.start);
}

void note_range_lost() {
  static std::atomic<bool> noted{false};
  if (!noted.exchange(true)) emit_quietly(trace::Blind{.reason = "there were too many"});
}

}  // namespace jitprobe::probe
