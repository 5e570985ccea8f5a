#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

double bytes_of(const PathPart& reading) {
  double bytes = 0;
  for (const Segment* segment : reading.segments())
    bytes += segment->bytes_read_a_second * to_seconds(segment->duration());
  return bytes;
}

std::string rate_of(double bytes, Nanos time) {
  return human_size(static_cast<uint64_t>(bytes / to_seconds(time))) + " a second";
}

// Empty if one file has the time, since the title names that.
std::string describe_files(const PathPart& reading) {
  constexpr size_t most_named = 3;
  std::vector<std::string> files;
  for (const PathPart& file : reading.by_inside()) {
    if (!file.inside().empty() && files.size() < most_named && file.time() >= reading.time() / 20 &&
        file.time() < reading.time() / 10 * 9)
      files.push_back(format("{} ({})", base_name(file.inside()), human_time(file.time())));
  }
  return files.empty() ? "" : format("The slowest are {}.", listed(files));
}

// Sets the program's rate beside the disk's, which tells whether to change the disk or the reading.
void compare_with_disk(const trace::DiskRate& disk, double rate, Finding& finding) {
  const auto bytes = static_cast<double>(disk.bytes);
  finding.evidence += format(" After the run, a plain read of {} gave {}.", base_name(disk.path),
                             rate_of(bytes, disk.time));
  if (bytes / to_seconds(disk.time) < rate * threshold::faster_disk) {
    finding.fix = {.advice =
                       "the disk is the limit, so keep the files on a faster one, or make them "
                       "smaller. A second start is faster while they stay in memory.",
                   .risk = "a local copy takes room, and has to be kept up to date."};
    return;
  }
  finding.fix = {.advice =
                     "the disk can do more than the program asks of it, so read the files "
                     "ahead in large pieces, just before the start:",
                 .commands = {format("cat {} >/dev/null &", shell_word(disk.path))},
                 .risk = "it helps only if they fit in the free memory."};
}

Findings find_slow_file_read(const SampledStart& start) {
  // No disk makes a file come faster than it does from memory.
  const PathPart reading = start.path.only(ActivityKind::file_read).only([](const Segment& each) {
    return !each.sample->is_from_memory;
  });
  const double bytes = bytes_of(reading);
  // Linux counts no bytes for a mapped file of a network's, or for a read that hangs.
  if (!start.matters(reading) ||
      (bytes >= 1 && bytes < threshold::slow_read_bytes && !start.never_ended(reading)))
    return {};
  const PathPart largest = reading.by_inside().front();
  const std::string file = largest.time() >= reading.time() / 2 ? largest.inside() : "";
  const PathPart in_copies =
      reading.only([](const Segment& each) { return each.calls != nullptr; });
  Finding finding = reading.finding(
      FindingId::slow_file_read, Finding::Kind::cost,
      format("reading {} is slow", file.empty() ? "files" : base_name(file)),
      {bytes < 1 ? ""
                 : format("{} came at {}.", human_size(static_cast<uint64_t>(bytes)),
                          rate_of(bytes, reading.time())),
       describe_files(reading),
       in_copies.time() < reading.time() / 2 ? ""
                                             : "The file is mapped, so it is read inside the copy "
                                               "to the GPU, which only looks slow."},
      {.advice =
           "keep it on a fast local disk, read it ahead in another thread, or make it smaller. "
           "A second start is faster while the file stays in memory.",
       .risk = "a local copy takes room, and has to be kept up to date."});
  if (!file.empty()) finding.owner = file;
  finding.is_owner_in_evidence &= file.empty();
  for (const auto* disk : start.timeline.trace->all<trace::DiskRate>()) {
    if (bytes >= 1 && disk->time > Nanos{})
      compare_with_disk(*disk, bytes / to_seconds(reading.time()), finding);
  }
  return {finding};
}

}  // namespace

const FindingType catalogue::slow_file_read{
    .name = "slow-file-read",
    .meaning = "The program spent long reading files, by calls or by page faults in a mapped file.",
    .advice = "Keep the files on a fast local disk, or read them ahead.",
    .activity_rule = find_slow_file_read};

}  // namespace jitprobe::analysis
