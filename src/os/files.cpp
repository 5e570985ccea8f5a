#include "os/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "os/descriptor.h"
#include "support/error.h"
#include "support/views.h"

namespace jitprobe {

std::string read_small_file(const std::string& path) {
  constexpr size_t limit = size_t{16} << 20U;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0;
       text.size() < limit && (count = read(file.get(), chunk.data(), chunk.size())) > 0;) {
    text.append(chunk.data(), static_cast<size_t>(count));
  }
  return text;
}

std::string environment_value(std::string_view name) {
  const char* value = std::getenv(std::string(name).c_str());
  return value == nullptr ? "" : value;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> fields;
  while (!text.empty()) fields.emplace_back(next_field(text, separator));
  return fields;
}

std::vector<std::string> expand_pattern(const std::string& pattern) {
  glob_t matches{};
  std::vector<std::string> paths;
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  globfree(&matches);
  return paths;
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (contains("*?[\\", {&c, 1})) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) == nullptr ? path : resolved.data();
}

std::string folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(first(path, std::max<size_t>(slash, 1)));
}

std::string safe_stem(std::string_view path) {
  std::string stem(first(base_name(path), 128));
  std::ranges::replace_if(
      stem,
      [](char c) {
        return (upper(c) < 'A' || upper(c) > 'Z') && !contains("0123456789.+-", {&c, 1});
      },
      '_');
  if (stem.empty() || stem[0] == '.' || stem[0] == '-') stem.insert(stem.begin(), '_');
  return stem;
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error("cannot create " + path + ": " + error.message());
}

void write_new_file(const std::string& path, std::string_view content, unsigned mode) {
  // O_EXCL also refuses a link that someone has put there.
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  const int error = file.is_open() ? write_all(file.get(), content) : errno;
  if (error == 0) return;
  if (file.is_open()) unlink(path.c_str());
  throw Error("cannot write " + path + ": " + describe_errno(error));
}

bool is_regular_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first_status {};
  struct stat second_status {};
  return stat(a.c_str(), &first_status) == 0 && stat(b.c_str(), &second_status) == 0 &&
         first_status.st_dev == second_status.st_dev && first_status.st_ino == second_status.st_ino;
}

}  // namespace jitprobe
