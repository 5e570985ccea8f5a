#include "os/direct_read.h"
#include "os/file_status.h"
#include "os/file_system.h"
#include "os/process/helper_process.h"
#include "record/collect/collect.h"
#include "record/collect/sampled_stacks.h"
#include "support/text.h"
#include "support/views.h"
#include "trace/thresholds.h"

namespace jitprobe::collect {
namespace {

// What samples name as read from storage, the longest first. Empty unless the reading matters.
std::vector<std::string_view> slowly_read_objects(const trace::Trace& trace) {
  constexpr Nanos slow_reading = std::chrono::milliseconds(500);
  std::map<std::string_view, Nanos> times;
  Nanos total{};
  for (const auto& [sample, duration] : timed_samples(trace)) {
    if (sample->state != trace::ThreadState::reading || sample->is_from_memory) continue;
    total += duration;
    if (sample->object.starts_with('/')) times[sample->object] += duration;
  }
  if (total < slow_reading) return {};
  auto objects = transformed(times, [](const auto& each) { return each.first; });
  std::ranges::stable_sort(objects, std::greater{}, [&times](auto each) { return times[each]; });
  return objects;
}

// The first that is large enough to be timed. A sample names several files by their common start.
std::string find_file_to_time(const std::vector<std::string_view>& objects) {
  for (const std::string_view object : objects) {
    const std::string pattern = object.ends_with('*')
                                    ? os::literal_pattern(first(object, object.size() - 1)) + '*'
                                    : os::literal_pattern(object);
    std::pair<uint64_t, std::string> largest;
    for (const std::string& path : os::expand_pattern(pattern)) {
      const auto status = os::status_of(path.c_str());
      if (status && status->is_regular) largest = std::max(largest, {status->size, path});
    }
    if (largest.first >= threshold::slow_read_bytes) return largest.second;
  }
  return "";
}

std::string measure_disk(const std::vector<std::string_view>& objects) {
  constexpr os::TimedRead limits{uint64_t{64} << 20U, std::chrono::milliseconds(300)};
  const std::string path = find_file_to_time(objects);
  std::string line;
  if (path.empty() || os::ephemeral_storage(path) == "memory") return line;
  if (const auto read = os::time_direct_read(path, limits))
    trace::encode(line, trace::DiskRate{path, read->bytes, read->time});
  return line;
}

}  // namespace

void add_disk_rate(trace::Recording& recording) {
  const trace::Trace& trace = recording.trace();
  // The read would slow down a target that still runs.
  if (std::ranges::none_of(trace.all<trace::Exit>(), &trace::Exit::target)) return;
  const std::vector<std::string_view> objects = slowly_read_objects(trace);
  if (objects.empty()) return;
  // The reading may have been slow because its mount hangs, and a rate is not worth a long wait.
  const auto line =
      os::run_in_helper([&objects] { return measure_disk(objects); }, std::chrono::seconds(1));
  recording.add_lines(line.value_or(""));
}

}  // namespace jitprobe::collect
