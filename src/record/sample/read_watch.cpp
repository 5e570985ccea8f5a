#include "record/sample/read_watch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "os/clock.h"

namespace jitprobe::sample {
namespace {

// The files that were read between two looks, the most read first. A header is not worth naming.
std::vector<std::string> files_read_between(const std::optional<os::ReadProgress>& before,
                                            const os::ReadProgress& after) {
  constexpr uint64_t least_bytes = uint64_t{64} * 1024;
  if (!before) return {};
  std::multimap<uint64_t, std::string, std::greater<>> by_bytes;
  for (const auto& [path, now] : after) {
    const uint64_t then = before->contains(path) ? before->at(path) : 0;
    // One that has gone back is being read again from its start.
    if (const uint64_t bytes = now >= then ? now - then : now; bytes >= least_bytes)
      by_bytes.emplace(bytes, path);
  }
  std::vector<std::string> paths;
  for (const auto& [bytes, path] : by_bytes) {
    if (bytes >= by_bytes.begin()->first / 10) paths.push_back(path);
  }
  return paths;
}

}  // namespace

std::string ReadWatch::file_read_by_calls(int thread) {
  const os::OpenFiles open = os::open_files_of(thread);
  const os::ReadProgress& present = open.positions;
  const auto before = std::exchange(positions_, present);
  have_positions_changed_ |= before && before != present;
  if (const auto files = files_read_between(before, present); !files.empty()) return files.front();
  if (present.contains(in_last_call_)) return in_last_call_;
  // With no file opened, closed or moved through, it must be pread.
  return before && !have_positions_changed_ ? os::only_large_file(open) : "";
}

std::string ReadWatch::file_read_by_faults(int thread) {
  const Nanos start = os::now();
  if (start >= next_look_at_memory_) {
    const Nanos work_before = os::own_processor_time();
    os::ReadProgress present = os::resident_parts_of_mapped_files(thread);
    // Memory that is given back has not been read again.
    for (auto& [path, bytes] : present) {
      if (resident_ && resident_->contains(path))
        resident_->at(path) = std::min(resident_->at(path), bytes);
    }
    const auto files = files_read_between(std::exchange(resident_, present), present);
    // A large file is seen to grow only now and then.
    if (!files.empty()) last_growth_ = start;
    if (!files.empty() || start - last_growth_ > std::chrono::seconds(1))
      faulted_in_ = files.empty() ? "" : files.front();
    for (const std::string& path : files) {
      if (path != faulted_in_)
        faulted_in_ = std::string(path.begin(), std::ranges::mismatch(path, faulted_in_).in1) + '*';
    }
    next_look_at_memory_ = start + (os::own_processor_time() - work_before) * 10;
  }
  // One long call, too, fetches from the disk before Linux counts what it has read.
  return faulted_in_.empty() ? file_read_by_calls(thread) : faulted_in_;
}

}  // namespace jitprobe::sample
