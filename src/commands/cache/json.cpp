#include "render/json.h"

#include "commands/cache/report.h"
#include "commands/common/machine_json.h"

namespace jitprobe::commands::list_cache {
namespace {

using namespace render;
Json entry_json(const ListedEntry& entry) {
  return {{"path", entry.path},
          {"bytes", entry.bytes},
          {"age_seconds", to_seconds(entry.age)},
          {"readable", entry.is_readable},
          {"holds_ptx", entry.holds_ptx},
          {"target", text_or_null(entry.target)},
          {"driver_build", text_or_null(entry.build)},
          {"kernels", entry.kernels},
          {"owners", entry.owners}};
}

}  // namespace

std::string to_json(const Listing& listing) {
  Json document = json_document("cache");
  document["cache"] = cache_json(listing.place);
  document["entries"] = json_list(listing.entries, entry_json);
  document["notes"] = listing.notes;
  return dump(document);
}

}  // namespace jitprobe::commands::list_cache
