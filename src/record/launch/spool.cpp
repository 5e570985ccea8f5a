#include "record/launch/spool.h"

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include "support/error.h"
#include "support/host.h"
#include "support/text.h"
#include "trace/loss_flag.h"
#include "trace/spool_files.h"

namespace jitprobe::launch {
namespace {

// A server that loads modules for weeks must not fill the disk.
constexpr uint64_t max_size = uint64_t{256} << 20U;
constexpr size_t most_parts = 32;

os::FileStatus status_of_part(const os::Descriptor& file) {
  return os::status_of(file.get()).value_or(os::FileStatus());
}

}  // namespace

Spool::Spool(const std::string& folder) {
  const std::string& place = folder.empty() ? own_folder_.emplace().path() : folder;
  std::random_device random;
  path_ = format("{}/{:08x}{:08x}{:08x}{:08x}", place, random(), random(), random(), random());
  // A server may change its user before it touches CUDA. Others cannot list or guess the name.
  if (!add_part() || !os::set_permissions(place.c_str(), 0711))
    throw Error(format("cannot create {}: {}", path_, describe_errno(errno)));
  for (const trace::SideFile& each : {trace::written_files, trace::error_output})
    side_files_[each.suffix] = os::create_for_reading(format("{}{}", path_, each.suffix), 0622);
}

bool Spool::add_part() {
  const std::string fresh = path_ + "-next";
  os::Descriptor file = os::create_for_reading(fresh, 0622);
  if (!file.is_open() || !os::rename_file(fresh, path_)) return false;
  parts_.push_back({std::move(file)});
  if (parts_.size() > most_parts) {
    lost_in_closed_part_ |= trace::has_loss_flag(status_of_part(parts_.front().file));
    parts_.pop_front();
  }
  return true;
}

void Spool::read_part(Part& part, uint64_t end, std::string& lines) {
  if (end <= part.size || size_ >= max_size) return;
  std::string text = std::exchange(part.partial_line, "");
  const size_t count =
      os::read_into(text, part.file.get(), std::min(end - part.size, max_size - size_)).value_or(0);
  part.size += count;
  size_ += count;
  const size_t whole = text.rfind('\n') + 1;
  part.partial_line = text.substr(whole);
  lines.append(text, 0, whole);
}

std::string Spool::read_lines() {
  // The sizes are taken from the newest part back. Otherwise a thread's later record could be
  // read while its earlier one, in an older part, is missed.
  std::vector<uint64_t> ends(parts_.size());
  for (size_t index = parts_.size(); index-- > 0;)
    ends[index] = status_of_part(parts_[index].file).size;
  std::string lines;
  for (size_t index = 0; index < parts_.size(); ++index)
    read_part(parts_[index], ends[index], lines);
  if (size_ >= max_size) {
    os::remove_file(path_);
  } else if (!on_windows &&  // It has no limit on file sizes, and replaces no open file.
             ends.back() >= trace::spool_rotation_size &&
             status_of_part(parts_.back().file).links != 0) {
    add_part();
  }
  return lines;
}

Spool::Items Spool::take(const trace::SideFile& side_file) {
  const os::Descriptor list = std::move(side_files_[side_file.suffix]);
  os::remove_file(format("{}{}", path_, side_file.suffix));
  const uint64_t size = status_of_part(list).size;
  std::string text;
  os::read_into(text, list.get(), std::min(size, side_file.largest));
  text.erase(text.rfind('\0') + 1);
  return {split(text, '\0'), size < side_file.largest};
}

bool Spool::has_lost_records() const {
  return lost_in_closed_part_ || status_of_part(parts_.back().file).links == 0 ||
         std::ranges::any_of(parts_, [](const Part& part) {
           return trace::has_loss_flag(status_of_part(part.file));
         });
}

}  // namespace jitprobe::launch
