// Reads wheels, packages, container images and compressed files, through libarchive.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace jitprobe::binaries {

inline constexpr int max_nesting = 6;
inline constexpr uint64_t max_archive_size = uint64_t{128} << 30U;

// Whether a file with this name and these first bytes is one of them. A static library is not.
bool is_packed(std::string_view name, std::string_view start);

// Unpacks one member at a time to a temporary file, if `is_wanted` takes its name and first bytes.
// `room` is how many bytes may still be unpacked or passed over. Throws Error.
void for_each_member(
    const std::string& path, uint64_t& room,
    const std::function<bool(std::string_view name, std::string_view start)>& is_wanted,
    const std::function<void(const std::string& name, const std::string& unpacked)>& visit);

}  // namespace jitprobe::binaries
