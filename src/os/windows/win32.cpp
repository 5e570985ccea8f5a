#include "os/windows/win32.h"

#include <io.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>

#include "support/views.h"

// It needs windows.h first.
#include <psapi.h>

namespace jitprobe::os {

std::wstring to_utf16(std::string_view text, UINT code_page) {
  std::wstring wide(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  wide.resize(
      static_cast<size_t>(MultiByteToWideChar(code_page, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  std::string bytes(text.size() * 3, '\0');
  bytes.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                          static_cast<int>(bytes.size()), nullptr, nullptr)));
  return bytes;
}

std::wstring to_system_path(const std::string& path) {
  // A folder's path must leave room for a short name in it.
  constexpr size_t longest_plain = MAX_PATH - 13;
  std::wstring full = filled_by([given = to_utf16(path)](wchar_t* out, DWORD size) {
    return GetFullPathNameW(given.c_str(), size, out, nullptr);
  });
  if (full.size() <= longest_plain || full.starts_with(LR"(\\?\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

std::string from_system_path(std::wstring_view path) {
  std::string text = to_utf8(path);
  std::ranges::replace(text, '\\', '/');
  std::string_view rest = text;
  if (consume(rest, "//?/UNC/")) return std::string("//").append(rest);
  return consume(rest, "//?/") && after(rest, 1).starts_with(':') ? std::string(rest) : text;
}

int last_errno() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
      return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_CANT_ACCESS_FILE:
      return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
      return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return EEXIST;
    case ERROR_DIRECTORY:
      return ENOTDIR;
    case ERROR_WRITE_PROTECT:
      return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
      return EPIPE;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
      return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
      return ENAMETOOLONG;
    default:
      return EIO;
  }
}

std::string describe_last_error() {
  const DWORD error = GetLastError();
  std::array<wchar_t, 512> words{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0,
                 words.data(), words.size(), nullptr);
  return std::string(trimmed(to_utf8(words.data()))) + " (error " + std::to_string(error) + ")";
}

Handle open_handle(const std::string& path, DWORD access) {
  HANDLE handle = CreateFileW(to_system_path(path).c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (handle != INVALID_HANDLE_VALUE) return Handle(handle);
  errno = last_errno();
  return nullptr;
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

std::string file_of_module(HANDLE process, HMODULE module) {
  constexpr DWORD longest_path = 32768;
  std::wstring path(longest_path, L'\0');
  path.resize(GetModuleFileNameExW(process, module, path.data(), longest_path));
  return from_system_path(path);
}

std::vector<std::string> variables_of_process() {
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                           FreeEnvironmentStringsW);
  std::vector<std::string> entries;
  for (const wchar_t* at = block.get(); at != nullptr && *at != L'\0';
       at += std::wstring_view(at).size() + 1) {
    std::string& entry = entries.emplace_back(to_utf8(at));
    // cmd keeps each drive's working folder under a name that starts with "=".
    for (char& c : std::span(entry.data(), first(entry, entry.find('=', 1)).size()))
      c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  return entries;
}

Nanos since_1970(FILETIME time) {
  constexpr int64_t ticks_from_1601_to_1970 = 116'444'736'000'000'000;
  constexpr Nanos tick(100);
  const auto ticks =
      static_cast<int64_t>(uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime);
  return tick * std::max<int64_t>(ticks - ticks_from_1601_to_1970, 0);
}

}  // namespace jitprobe::os
