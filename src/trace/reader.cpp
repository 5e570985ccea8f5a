#include "trace/reader.h"

#include "cuda/binaries/archives.h"
#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "os/file_status.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/decode.h"
#include "trace/decompress.h"

namespace jitprobe::trace {
namespace {

[[noreturn]] void refuse_size(const std::string& name) {
  throw Error(
      format("{} is larger than {}, the limit for a trace", name, human_size(max_trace_size)));
}

[[noreturn]] void refuse_content(const std::string& name, std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error(name + " is UTF-16 text, but a trace is UTF-8; save it as UTF-8");
  }
  if (binaries::is_packed({}, start)) throw Error(name + " is an archive; unpack the trace first");
  throw Error(name +
              " is not a jitprobe trace: its first line is no trace header. "
              "Record one with: jitprobe -o TRACE -- COMMAND");
}

TextList masked_list(TextList words, TextPool& pool) {
  const auto keep = [&pool](Text text) { return pool.keep(text); };
  return pool.keep_list(transformed(masked_command({words.begin(), words.end()}), keep));
}

// Format 1 was written without masks.
void mask_variables(Record& record, TextPool& pool) {
  std::visit(
      [&pool](auto& each) {
        if constexpr (requires { each.variables; })
          each.variables = masked_list(each.variables, pool);
      },
      record);
}

// Some traces of format 2 have a check's headers without masks.
Text masked_check(Text until, TextPool& pool) {
  return until.starts_with("check:") ? pool.keep(masked(until)) : until;
}

}  // namespace

void Reader::feed(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ > max_trace_size) refuse_size(name_);
  for (size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;) {
    unfinished_line_ += first(bytes, end);
    take_line(unfinished_line_);
    unfinished_line_.clear();
    bytes.remove_prefix(end + 1);
  }
  unfinished_line_ += bytes;
  if (unfinished_line_.size() <= max_line_size) return;
  if (!has_header_) refuse_content(name_, unfinished_line_);
  throw Error(format("line {} of {} is longer than {}, the limit for a record", line_number_ + 1,
                     name_, human_size(max_line_size)));
}

Trace Reader::finish() && {
  if (size_ == 0) throw Error(name_ + " is empty, not a jitprobe trace");
  // An editor may drop the last newline. A line that was cut is no JSON, and counts as damage.
  take_line(unfinished_line_);
  if (!has_header_) refuse_content(name_, "");
  return std::move(trace_);
}

void Reader::take_line(std::string_view line) {
  ++line_number_;
  if (trimmed(line).empty()) return;
  if (!has_header_) {
    take_header(line);
  } else if (auto record = decode_record(line, trace_.pool)) {
    if (trace_.header.version == 1) mask_variables(*record, trace_.pool);
    if (auto* mark = std::get_if<Mark>(&*record))
      mark->detail = masked_check(mark->detail, trace_.pool);
    trace_.add(*record);
  } else if (decode_header(line, trace_.pool)) {
    throw Error(format("{} holds a second trace from line {} on; keep one trace a file", name_,
                       line_number_));
  } else if (trace_.damaged_lines++ == 0) {
    trace_.first_damaged_line = line_number_;
  }
}

void Reader::take_header(std::string_view line) {
  const auto header = decode_header(line, trace_.pool);
  if (!header) refuse_content(name_, line);
  if (header->version > trace_format_version) {
    throw Error(
        format("{} is from a newer jitprobe: it has trace format {}, and this release "
               "reads up to {}. Update jitprobe",
               name_, header->version, trace_format_version));
  }
  trace_.header = *header;
  trace_.header.until = masked_check(header->until, trace_.pool);
  if (header->version == 1) trace_.header.command = masked_list(header->command, trace_.pool);
  has_header_ = true;
}

Trace read_trace_file(const std::string& path) {
  const std::string name = path == "-" ? "stdin" : path;
  const auto unreadable = [&name] {
    return Error("cannot read " + name + ": " + describe_errno(errno));
  };
  const os::Descriptor file =
      path == "-" ? os::duplicate(os::standard_input) : os::open_for_reading(path);
  const auto status = file.is_open() ? os::status_of(file.get()) : std::nullopt;
  if (!status) throw unreadable();
  if (status->size > max_trace_size) refuse_size(name);

  Reader reader(name);
  std::string chunk;
  const auto read_more = [&] {
    const auto count = os::read_into(chunk, file.get(), size_t{1} << 16U);
    if (!count) throw unreadable();
    return *count != 0;
  };
  // A plain trace does without libarchive, which is slow to load and may be missing.
  if (read_more() && binaries::is_packed({}, chunk)) {
    while (read_more()) {
      if (chunk.size() > max_trace_size) refuse_size(name);
    }
    decompress(chunk, name, [&reader](std::string_view part) { reader.feed(part); });
  } else {
    for (; !chunk.empty(); read_more()) {
      reader.feed(chunk);
      chunk.clear();
    }
  }
  Trace trace = std::move(reader).finish();
  if (status->is_regular && path != "-") trace.path = path;
  return trace;
}

}  // namespace jitprobe::trace
