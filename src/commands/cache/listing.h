// What `jitprobe cache` shows.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "cuda/cache/location.h"
#include "support/time.h"

namespace jitprobe::commands::list_cache {

struct ListedEntry {
  std::string path;
  uint64_t bytes = 0;
  Nanos age{};
  bool is_readable = false;  // If not, it is cut or has another layout, and the rest is empty.
  bool holds_ptx = false;
  std::string target;
  std::string build;
  std::vector<std::string> kernels;
  std::vector<std::string> owners;
};

struct Listing {
  cache::Location place;
  std::vector<ListedEntry> entries;  // The newest first.
  bool names_owners = false;
  std::vector<std::string> notes;
};

// The files that hold each PTX text, by its hash.
using PtxOwners = std::unordered_map<size_t, std::vector<std::string>>;

// Only reads.
std::vector<ListedEntry> read_entries(const std::string& folder, const PtxOwners& owners);

}  // namespace jitprobe::commands::list_cache
