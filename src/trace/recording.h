#pragma once

#include <optional>
#include <string>
#include <utility>

#include "os/output_file.h"
#include "trace/encode.h"
#include "trace/reader.h"

namespace jitprobe::trace {

// A trace in the making. Every line goes to the file, if there is one, as soon as it is known, and
// through the reader, so the report of a run is the one that its saved trace gives.
class Recording {
 public:
  explicit Recording(os::OutputFile* file) : file_(file) {
    if (file != nullptr && file->path() != "-") reader_.set_path(file->path());
  }

  void add_lines(std::string_view lines) {
    if (lines.empty()) return;
    if (held_back_) held_back_->append(lines);
    if (file_ != nullptr && !held_back_) file_->write(lines);
    reader_.feed(lines);
  }

  template <class Kind>
  void add(const Kind& record) {
    std::string line;
    encode(line, record);
    add_lines(line);
  }

  // For records that others have written down already.
  void add_known_lines(std::string_view lines) { reader_.feed(lines); }

  // For the report alone.
  void add_unsaved(const ErrorOutput& record) {
    std::string line;
    encode(line, record);
    reader_.feed(line);
  }

  // From now on, lines reach the file only through `write_held_back`.
  void hold_back() { held_back_.emplace(); }

  void write_held_back() {
    if (file_ != nullptr && held_back_) file_->write(*held_back_);
    held_back_.reset();
  }

  std::string take_held_back() { return std::exchange(held_back_, "").value_or(""); }

  const Trace& trace() const { return reader_.so_far(); }

  Trace finish() && { return std::move(reader_).finish(); }

 private:
  os::OutputFile* file_;
  std::optional<std::string> held_back_;
  Reader reader_{"the trace"};
};

}  // namespace jitprobe::trace
