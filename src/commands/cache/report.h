// The report of `cache`.
#pragma once

#include "commands/cache/listing.h"
#include "render/document.h"

namespace jitprobe::commands::list_cache {

render::Document to_document(const Listing& listing, bool shows_all);
std::string to_json(const Listing& listing);

}  // namespace jitprobe::commands::list_cache
