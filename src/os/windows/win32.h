// What the Windows side of os/ shares. It calls only the functions that take UTF-16, since the
// others would lose each character that the user's code page lacks. The probe uses it too.
#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/time.h"

namespace jitprobe::os {

std::wstring to_utf16(std::string_view text, UINT code_page = CP_UTF8);
std::string to_utf8(std::wstring_view text);

// A path for the system's functions, which may then be longer than MAX_PATH.
std::wstring to_system_path(const std::string& path);

// The reverse. It gives the form that os/files.h describes.
std::string from_system_path(std::wstring_view path);

// For a function that fills a buffer, and returns the size that it needs if that is too small.
template <class Fill>
std::wstring filled_by(Fill fill) {
  std::wstring text(fill(nullptr, 0), L'\0');
  text.resize(fill(text.data(), static_cast<DWORD>(text.size())));
  return text;
}

// GetLastError() as the nearest errno, and in the system's own words.
int last_errno();
std::string describe_last_error();

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// Opens a file or folder without locking others out. If it cannot, it gives null and sets errno.
Handle open_handle(const std::string& path, DWORD access);

HANDLE handle_of(int descriptor);

// Empty if it cannot be found out. A null `module` stands for the program itself.
std::string file_of_module(HANDLE process, HMODULE module);

// NAME=VALUE, with the names in capitals.
std::vector<std::string> variables_of_process();

Nanos since_1970(FILETIME time);

}  // namespace jitprobe::os
