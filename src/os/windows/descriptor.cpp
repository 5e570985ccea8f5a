#include "os/descriptor.h"

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "os/files.h"
#include "os/windows/win32.h"
#include "support/error.h"

namespace jitprobe::os {
namespace {

constexpr size_t largest_transfer = size_t{1} << 30U;

Descriptor open_descriptor(const std::string& path, int flags) {
  Descriptor file(
      _wopen(to_system_path(path).c_str(), flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE));
  // Windows calls that a lack of permission.
  if (!file.is_open() && errno == EACCES) errno = is_folder(path) ? EISDIR : EACCES;
  return file;
}

// A console shows bytes in its code page, which is seldom UTF-8.
int write_to_console(HANDLE console, std::string_view text) {
  const std::wstring wide = to_utf16(text);
  DWORD count = 0;
  for (size_t at = 0; at < wide.size(); at += count) {
    if (WriteConsoleW(console, &wide[at], static_cast<DWORD>(wide.size() - at), &count, nullptr) ==
        0)
      return last_errno();
  }
  return 0;
}

}  // namespace

int write_all(int descriptor, std::string_view text) {
  if (DWORD mode = 0; GetConsoleMode(handle_of(descriptor), &mode) != 0)
    return write_to_console(handle_of(descriptor), text);
  while (!text.empty()) {
    const int count = _write(descriptor, text.data(),
                             static_cast<unsigned>(std::min(text.size(), largest_transfer)));
    if (count < 0) return errno;
    text.remove_prefix(static_cast<size_t>(count));
  }
  return 0;
}

void Descriptor::reset() {
  if (is_open()) _close(std::exchange(number_, -1));
}

Descriptor open_for_reading(const std::string& path) { return open_descriptor(path, _O_RDONLY); }

Descriptor open_for_writing(const std::string& path) {
  return open_descriptor(path, _O_WRONLY | _O_CREAT | _O_TRUNC);
}

Descriptor open_for_appending(const std::string& path) {
  return open_descriptor(path, _O_WRONLY | _O_CREAT | _O_APPEND);
}

Descriptor create_for_writing(const std::string& path, unsigned /*permissions*/) {
  return open_descriptor(path, _O_WRONLY | _O_CREAT | _O_EXCL);
}

// Others may write to it, and it can be renamed or removed while it is open.
Descriptor create_for_reading(const std::string& path, unsigned /*permissions*/) {
  HANDLE file = CreateFileW(to_system_path(path).c_str(), GENERIC_READ,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            CREATE_NEW, 0, nullptr);
  if (file != INVALID_HANDLE_VALUE)
    return Descriptor(_open_osfhandle(reinterpret_cast<intptr_t>(file), _O_RDONLY | _O_NOINHERIT));
  errno = last_errno();
  return {};
}

Pipe make_pipe() {
  constexpr unsigned capacity = 1U << 20U;
  std::array<int, 2> ends{};
  if (_pipe(ends.data(), capacity, _O_BINARY | _O_NOINHERIT) != 0)
    throw Error("cannot make a pipe: " + describe_errno(errno));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor duplicate(int descriptor) {
  Descriptor copy(_dup(descriptor));
  if (copy.is_open()) SetHandleInformation(handle_of(copy.get()), HANDLE_FLAG_INHERIT, 0);
  return copy;
}

bool make_empty(int descriptor) { return _chsize(descriptor, 0) == 0; }

std::optional<size_t> read_into(std::string& text, int descriptor, size_t most) {
  const size_t start = text.size();
  text.resize(start + most);
  // Not _read, which may never look again once it has met the end of a file that is still growing.
  DWORD count = 0;
  const bool has_read =
      ReadFile(handle_of(descriptor), text.data() + start,
               static_cast<DWORD>(std::min(most, largest_transfer)), &count, nullptr) != 0 ||
      GetLastError() == ERROR_BROKEN_PIPE;
  if (!has_read) errno = last_errno();
  text.resize(start + count);
  return has_read ? std::optional<size_t>(count) : std::nullopt;
}

}  // namespace jitprobe::os
