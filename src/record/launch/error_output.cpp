#include "record/launch/error_output.h"

#include <map>

#include "support/text.h"
#include "support/views.h"
#include "trace/thresholds.h"

namespace jitprobe::launch {
namespace {

constexpr size_t most_kept_bytes = size_t{64} * 1024;

struct Tail {
  Nanos time{};
  std::string text;
};

// Without colours, and without what a progress bar has written over.
std::string as_shown(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  line = after(line, line.rfind('\r') + 1);
  std::string shown;
  while (!line.empty()) {
    shown += next_field(line, '\x1b');
    if (consume(line, "[")) line = after(after(line, line.find_first_not_of("0123456789;?")), 1);
  }
  return masked(shown);
}

}  // namespace

void add_error_output(trace::Recording& recording, const std::vector<std::string>& pieces) {
  // What a wrapper script said before its exec is not the program's.
  std::map<int, Nanos> last_exec;
  for (const auto* process : recording.trace().all<trace::Process>()) {
    if (process->source == trace::Source::loader && !process->forked)
      last_exec[process->pid] = process->time;
  }
  std::map<int, Tail> tails;
  for (std::string_view piece : pieces) {
    const auto pid = parse_number<int>(next_field(piece, ' '));
    const auto time = parse_number<int64_t>(next_field(piece, ' '));
    if (!pid || !time || Nanos(*time) < last_exec[*pid]) continue;
    Tail& tail = tails[*pid];
    // What a program said and long outlived is not why it failed.
    if (piece.empty() || Nanos(*time) - tail.time > threshold::quiet_period) tail.text.clear();
    tail.time = Nanos(*time);
    tail.text += piece;
    if (tail.text.size() > most_kept_bytes * 2)
      tail.text.erase(0, tail.text.find('\n', tail.text.size() - most_kept_bytes));
  }
  for (const auto& [pid, tail] : tails) {
    const std::string text = join(transformed(split(tail.text, '\n'), as_shown), "\n");
    if (!trimmed(text).empty()) recording.add_unsaved({tail.time, pid, text});
  }
}

}  // namespace jitprobe::launch
