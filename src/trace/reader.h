// Reads a trace piece by piece, as it is written or from a file.
//
// A trace may be cut anywhere or have torn lines, since the program it records may crash and the
// disk may fill. A line that cannot be read is counted and skipped, and the rest is kept.
#pragma once

#include <string>

#include "trace/trace.h"

namespace jitprobe::trace {

inline constexpr uint64_t max_trace_size = uint64_t{1} << 30U;
inline constexpr size_t max_line_size = size_t{16} << 20U;

class Reader {
 public:
  // `name` is for error messages.
  explicit Reader(std::string name) : name_(std::move(name)) {}

  // Throws Error as soon as the input is known to be no trace that this release can read.
  void feed(std::string_view bytes);

  void set_path(std::string path) { trace_.path = std::move(path); }

  const Trace& so_far() const { return trace_; }

  Trace finish() &&;

 private:
  void take_line(std::string_view line);
  void take_header(std::string_view line);

  std::string name_;
  Trace trace_;
  std::string unfinished_line_;
  uint64_t size_ = 0;
  size_t line_number_ = 0;
  bool has_header_ = false;
};

// "-" is stdin. The trace may be compressed.
Trace read_trace_file(const std::string& path);

}  // namespace jitprobe::trace
