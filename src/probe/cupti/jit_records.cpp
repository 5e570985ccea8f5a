#include "probe/cupti/jit_records.h"

#include <cstdlib>

#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/cupti/api.h"
#include "probe/cupti/clues.h"

namespace jitprobe::probe {
namespace {

using trace::SpanKind;

// CUPTI packs its records, by a pragma that the build for Windows leaves out.
static_assert(offsetof(CUpti_ActivityJit, cachePath) == 56 &&
              offsetof(CUpti_ActivityOverhead, start) == 24);

std::atomic<int> owner_pid{0};
std::atomic<clockid_t> cupti_clock{CLOCK_MONOTONIC};

void emit_jit(const CUpti_ActivityJit& record) {
  SpanKind kind = SpanKind::jit_compile;
  if (record.jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD) {
    kind = SpanKind::cache_load;
  } else if (record.jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_CACHE_STORE) {
    kind = SpanKind::cache_store;
  }
  // JIT that no call explains is traced back to one of these files after the run.
  announce_loaded_files({});
  Buffer entry;
  if (record.cachePath != nullptr) append_programs_path(entry, record.cachePath);
  emit(trace::Span{.time = Nanos(record.start),
                   .kind = kind,
                   .file = entry.view(),
                   .correlation = record.correlationId,
                   .outcome = {.end = Nanos(record.end)}});
}

void emit_overhead(const CUpti_ActivityOverhead& record) {
  // The other kinds, lazy loading among them, are the driver's work and not CUPTI's.
  if (record.overheadKind != CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION &&
      record.overheadKind != CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE) {
    return;
  }
  emit(trace::Span{
      .time = Nanos(record.start), .kind = SpanKind::probe, .outcome = {.end = Nanos(record.end)}});
}

void CUPTIAPI provide_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  constexpr size_t buffer_size = size_t{64} * 1024;
  *buffer = static_cast<uint8_t*>(std::malloc(buffer_size));
  *size = *buffer == nullptr ? 0 : buffer_size;
  *max_records = 0;
}

void CUPTIAPI drain_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer,
                           size_t /*size*/, size_t used) {
  CUpti_Activity* record = nullptr;
  while (cupti().next_record(buffer, used, &record) == CUPTI_SUCCESS) {
    // Later versions of both records only add fields.
    if (record->kind == CUPTI_ACTIVITY_KIND_JIT) {
      emit_jit(*reinterpret_cast<const CUpti_ActivityJit*>(record));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD) {
      emit_overhead(*reinterpret_cast<const CUpti_ActivityOverhead*>(record));
    }
  }
  std::free(buffer);
}

uint64_t CUPTIAPI read_trace_clock() {
  return static_cast<uint64_t>(os::read_clock(cupti_clock).count());
}

}  // namespace

bool start_jit_records(Buffer& problem) {
  if (!check(cupti().register_clock(read_trace_clock), "setting CUPTI's clock", problem) ||
      !check(cupti().register_buffers(provide_buffer, drain_buffer), "giving CUPTI buffers",
             problem) ||
      !check(cupti().enable_activity(CUPTI_ACTIVITY_KIND_JIT), "enabling JIT records", problem)) {
    return false;
  }
  cupti().enable_activity(CUPTI_ACTIVITY_KIND_OVERHEAD);
  owner_pid = own_pid();
  return true;
}

// In a forked child, CUPTI would wait for a thread that is not there.
bool owns_jit_records() { return own_pid() == owner_pid; }

void flush_jit_records() {
  if (!owns_jit_records()) return;
  const Nanos start = os::now();
  refresh_objects();
  // No other source names the DLLs.
  if constexpr (on_windows) announce_loaded_files(start);
  cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  emit_own_work(start, trace::flush_call);
}

void stop_jit_records() {
  cupti().disable_activity(CUPTI_ACTIVITY_KIND_JIT);
  cupti().disable_activity(CUPTI_ACTIVITY_KIND_OVERHEAD);
  flush_jit_records();
  owner_pid = 0;
  // CUPTI cannot unregister a clock, so ours switches to the clock that CUPTI has by default.
  cupti_clock = CLOCK_REALTIME;
}

}  // namespace jitprobe::probe
