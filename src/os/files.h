#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitprobe {

// For small files, such as those of /proc. Empty if the file cannot be read.
std::string read_small_file(const std::string& path);

// Empty if the variable is not set.
std::string environment_value(std::string_view name);

std::vector<std::string> split(std::string_view text, char separator);

// The paths that match a shell pattern, sorted.
std::vector<std::string> expand_pattern(const std::string& pattern);

// `text` as a part of a pattern that matches only itself.
std::string literal_pattern(std::string_view text);

// The path without links, or as it is if that cannot be found.
std::string real_path(const std::string& path);

std::string folder_of(std::string_view path);

// The last part of `path`, made harmless as the start of a new file's name.
std::string safe_stem(std::string_view path);

// With the folders above it. Throws Error.
void make_folder(const std::string& path);

// Throws Error, also if the file is there.
void write_new_file(const std::string& path, std::string_view content, unsigned mode = 0666);

bool is_regular_file(const std::string& path);

bool is_same_file(const std::string& a, const std::string& b);

}  // namespace jitprobe
