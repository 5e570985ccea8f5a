// Appends records to the trace.
//
// The file is opened for each record and gets it in one write. So the target never finds a
// descriptor of ours, may close all of its own, and loses nothing to a crash; and processes need
// no lock. Recording ends when the file is removed.
#pragma once

#include "probe/common/buffer.h"
#include "trace/encode.h"

namespace jitprobe::probe {

// Announces the process. False if there is no trace to record to.
bool start_recording(trace::Source source, char** environment);

// What stands for this process in records. Announces it again if it is a fork of the one that
// recorded last.
int recording_pid();

std::string_view executable_path();

void append_to_trace(const Buffer& line);

trace::Source recording_source();

uint64_t next_span_id();

template <class Record>
void emit(Record record) {
  record.pid = recording_pid();
  if constexpr (requires { record.source; }) record.source = recording_source();
  Buffer line;
  trace::encode(line, record);
  append_to_trace(line);
}

// Records the probe's own work since `start`, so that it is not charged to the target.
void emit_own_work(Nanos start, std::string_view what = {});

}  // namespace jitprobe::probe
