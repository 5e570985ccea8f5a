#include "os/files.h"

#include <algorithm>
#include <cerrno>

#include "os/descriptor.h"
#include "os/windows/win32.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"
#include "support/views.h"

// It needs windows.h first.
#include <shlwapi.h>

namespace jitprobe::os {
namespace {

std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?") != std::string_view::npos;
}

// Sets errno if it did not work.
bool worked(BOOL result) {
  if (result == 0) errno = last_errno();
  return result != 0;
}

// `start` is empty or ends in a slash, and `rest` is what is left of the pattern.
void add_matches(const std::string& start, std::string_view rest, std::vector<std::string>& paths) {
  const size_t wildcard = rest.find_first_of("*?");
  if (wildcard == std::string_view::npos) {
    if (std::string path = format("{}{}", start, rest); open_handle(path, 0))
      paths.push_back(std::move(path));
    return;
  }
  const size_t plain = first(rest, wildcard).find_last_of("/:") + 1;
  const std::string folder = format("{}{}", start, first(rest, plain));
  rest = after(rest, plain);
  const bool is_last = !contains(rest, "/");
  const std::string wanted(next_field(rest, '/'));
  try {
    for (const FolderEntry& entry : list_folder(folder + ".")) {
      const std::string name(base_name(entry.path));
      if (!matches_pattern(wanted, name)) continue;
      is_last ? paths.push_back(folder + name) : add_matches(folder + name + "/", rest, paths);
    }
  } catch (const Error&) {
    return;  // What cannot be listed has no matches.
  }
}

}  // namespace

std::string read_small_file(const std::string& path) {
  constexpr size_t limit = size_t{16} << 20U;
  const Descriptor file = open_for_reading(path);
  std::string text;
  while (file.is_open() && text.size() < limit &&
         read_into(text, file.get(), 4096).value_or(0) != 0) {
  }
  return text;
}

std::vector<std::string> expand_pattern(const std::string& pattern) {
  std::vector<std::string> paths;
  add_matches("", with_slashes(pattern), paths);
  std::ranges::sort(paths);
  return paths;
}

// No name can hold a wildcard.
std::string literal_pattern(std::string_view text) { return std::string(text); }

bool matches_pattern(const std::string& pattern, const std::string& text) {
  return PathMatchSpecExW(to_utf16(with_slashes(text)).c_str(),
                          to_utf16(with_slashes(pattern)).c_str(), PMSF_NORMAL) == S_OK;
}

std::vector<std::string> paths_of_operand(const std::string& operand) {
  std::string path = from_system_path(to_utf16(operand));
  // In "My folder\" the last backslash has turned the closing quote into a part of the word.
  if (path.ends_with('"')) path.pop_back();
  std::vector<std::string> paths;
  if (has_wildcard(path)) paths = expand_pattern(path);
  if (paths.empty()) paths.push_back(path);
  return paths;
}

std::string native_path(std::string path) {
  std::ranges::replace(path, '/', '\\');
  return path;
}

std::string real_path(const std::string& path) {
  const Handle file = open_handle(path, 0);
  const std::wstring real = filled_by([&file](wchar_t* out, DWORD size) {
    return file ? GetFinalPathNameByHandleW(file.get(), out, size, 0) : 0;
  });
  return real.empty() ? with_slashes(path) : from_system_path(real);
}

std::string absolute_path(const std::string& path) {
  return from_system_path(to_system_path(path));
}

bool try_make_folder(const std::string& path, unsigned /*permissions*/) {
  return worked(CreateDirectoryW(to_system_path(path).c_str(), nullptr));
}

void make_folder(const std::string& path) {
  const std::string full = absolute_path(path);
  for (size_t slash = 0; (slash = full.find('/', slash + 1)) != std::string::npos;)
    try_make_folder(full.substr(0, slash), 0);
  if (try_make_folder(full, 0)) return;
  const int error = errno;
  if (!is_folder(full)) throw Error("cannot create " + path + ": " + describe_errno(error));
}

std::vector<FolderEntry> list_folder(const std::string& path) {
  const std::string start = path.ends_with('/') ? path : path + "/";
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(to_system_path(start + "*").c_str(), &found);
  std::vector<FolderEntry> entries;
  if (search == INVALID_HANDLE_VALUE) {
    // The root of an empty drive has not even "." and "..".
    if (GetLastError() == ERROR_FILE_NOT_FOUND) return entries;
    throw Error(describe_errno(last_errno()));
  }
  const std::unique_ptr<void, decltype(&FindClose)> owner(search, FindClose);
  do {
    const std::string name = to_utf8(found.cFileName);
    const bool is_link = (found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
    if (name != "." && name != "..") entries.push_back({is_link, start + name});
  } while (FindNextFileW(search, &found) != 0);
  if (GetLastError() != ERROR_NO_MORE_FILES) throw Error(describe_errno(last_errno()));
  return entries;
}

bool remove_file(const std::string& path) {
  return worked(DeleteFileW(to_system_path(path).c_str()));
}

bool rename_file(const std::string& from, const std::string& to) {
  return worked(MoveFileExW(to_system_path(from).c_str(), to_system_path(to).c_str(),
                            MOVEFILE_REPLACE_EXISTING));
}

void remove_folder(const std::string& path) {
  try {
    for (const FolderEntry& entry : list_folder(path)) {
      // A junction is removed as an empty folder is. What it leads to is not ours.
      if (!remove_file(entry.path) && RemoveDirectoryW(to_system_path(entry.path).c_str()) == 0 &&
          !entry.is_link)
        remove_folder(entry.path);
    }
  } catch (const Error&) {
    return;
  }
  RemoveDirectoryW(to_system_path(path).c_str());
}

void copy_file(const std::string& from, const std::string& to) {
  make_folder(folder_of(to));
  const std::wstring copy = to_system_path(to);
  if (!worked(CopyFileW(to_system_path(from).c_str(), copy.c_str(), TRUE)) ||
      !worked(SetFileAttributesW(copy.c_str(), FILE_ATTRIBUTE_NORMAL)))
    throw Error(describe_errno(errno));
}

}  // namespace jitprobe::os
