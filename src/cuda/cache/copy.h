#pragma once

#include <string>

namespace jitprobe::cache {

// Makes `copy` hold what the cache in `original` holds, copying only what differs. An `original`
// that is empty or not there gives an empty cache. Throws Error if the copy cannot be written.
void refresh_copy(const std::string& original, const std::string& copy);

}  // namespace jitprobe::cache
