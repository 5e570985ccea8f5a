// probe/ runs inside the target. It only records facts, and it never allocates, throws or prints,
// because the target must behave as it does alone. common/ is shared by the three sources: loader/,
// cupti/ and nvtx/. Set JITPROBE_DEBUG_LOG to see what it decides (debug_log.h).
//
// Appends records to the trace.
//
// The file is opened for each record and gets it in one write. So the target never finds a
// descriptor of ours, may close all of its own, and loses nothing to a crash; and processes need
// no lock. Recording ends when the file is removed. Only `emit_later` holds a record back.
#pragma once

#include <atomic>

#include "probe/common/buffer.h"
#include "trace/encode.h"
#include "trace/spool_files.h"

namespace jitprobe::probe {

// Announces the process. False if there is no trace to record to.
bool start_recording(trace::Source source, char** environment);

// False once every trace is gone.
bool is_recording();

// This process's key in the trace. After a fork, it first announces the new process.
int recording_pid();

// The same, but it changes nothing, and so is safe in the child of a vfork.
int unannounced_pid();

std::string_view executable_path();

void append_to_trace(const Buffer& line);

trace::Source recording_source();

uint64_t next_span_id();

void append_to_trace_later(const Buffer& line);

// Adds the item and a zero byte to that file of each trace. False if none takes any more.
bool add_to_side_file(const trace::SideFile& side_file, const Buffer& item);

// How many times this process has written to the trace.
uint64_t count_of_writes();

template <class Record>
void emit(Record record, void (*append)(const Buffer&) = append_to_trace) {
  record.pid = recording_pid();
  if constexpr (requires { record.source; }) record.source = recording_source();
  Buffer line;
  trace::encode(line, record);
  append(line);
}

// Writes the record with the next one, or once a few dozen are waiting. A kill loses it.
template <class Record>
void emit_later(const Record& record) {
  emit(record, append_to_trace_later);
}

void write_waiting_records();

// For records of which only the first `limit` are written. After those, a call writes no memory.
inline bool take_one(std::atomic<int>& taken, int limit) {
  return taken.load(std::memory_order_relaxed) < limit && ++taken <= limit;
}

// Records the probe's own work since `start`, so that it is not charged to the target.
void emit_own_work(Nanos start, std::string_view what = {});

}  // namespace jitprobe::probe
