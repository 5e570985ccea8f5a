#include "commands/cache/listing.h"

#include <algorithm>

#include "cuda/cache/entry.h"
#include "cuda/cache/folder.h"
#include "os/clock.h"
#include "os/mapped_file.h"
#include "support/error.h"

namespace jitprobe::commands::list_cache {
namespace {

void read_entry(ListedEntry& listed, const PtxOwners& owners) {
  const os::MappedFile file(listed.path);
  const auto entry = cache::parse_entry(file.content());
  if (!entry) return;
  listed.is_readable = true;
  listed.holds_ptx = !entry->ptx.empty();
  listed.target = entry->target;
  listed.build = cache::describe_build(entry->build);
  listed.kernels = cache::kernels_of(*entry);
  if (!listed.holds_ptx || owners.empty()) return;
  if (const auto found = owners.find(cache::hash_of_ptx(entry->ptx)); found != owners.end())
    listed.owners = found->second;
}

}  // namespace

std::vector<ListedEntry> read_entries(const std::string& folder, const PtxOwners& owners) {
  const Nanos present = os::wall_time();
  std::vector<ListedEntry> entries;
  for (const cache::EntryFile& file : cache::list_entries(folder)) {
    entries.push_back({file.path, file.size, std::max(present - file.written, Nanos{})});
    try {
      read_entry(entries.back(), owners);
    } catch (const Error&) {
      entries.back().is_readable = false;
    }
  }
  std::ranges::stable_sort(entries, {}, &ListedEntry::age);
  return entries;
}

}  // namespace jitprobe::commands::list_cache
