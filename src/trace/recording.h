#pragma once

#include <string>

#include "support/output_file.h"
#include "trace/encode.h"
#include "trace/reader.h"

namespace jitprobe::trace {

// A trace in the making. Every line goes to the file, if there is one, as soon as it is known, and
// through the reader, so the report of a run is the one that its saved trace gives.
class Recording {
 public:
  explicit Recording(OutputFile* file) : file_(file) {}

  void add_lines(std::string_view lines) {
    if (lines.empty()) return;
    if (file_ != nullptr) file_->write(lines);
    reader_.feed(lines);
  }

  template <class Kind>
  void add(const Kind& record) {
    std::string line;
    encode(line, record);
    add_lines(line);
  }

  const Trace& trace() const { return reader_.so_far(); }

  Trace finish() && { return std::move(reader_).finish(); }

 private:
  OutputFile* file_;
  Reader reader_{"the trace"};
};

}  // namespace jitprobe::trace
