#include "os/file_status.h"

#include <cerrno>

#include "os/windows/win32.h"

namespace jitprobe::os {
namespace {

// Windows has no permission bits. The one that jitprobe uses as a flag is kept as a harmless
// attribute.
constexpr unsigned owners_execute_bit = 0100;
constexpr DWORD execute_attribute = FILE_ATTRIBUTE_TEMPORARY;

uint64_t joined(DWORD high, DWORD low) { return uint64_t{high} << 32U | low; }

std::optional<FileStatus> status_of_handle(HANDLE handle) {
  if (GetFileType(handle) != FILE_TYPE_DISK) return FileStatus();
  BY_HANDLE_FILE_INFORMATION file{};
  if (GetFileInformationByHandle(handle, &file) == 0) {
    errno = last_errno();
    return std::nullopt;
  }
  const bool is_a_folder = (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return FileStatus{
      .is_regular = !is_a_folder,
      .is_folder = is_a_folder,
      .size = joined(file.nFileSizeHigh, file.nFileSizeLow),
      .device = file.dwVolumeSerialNumber,
      .inode = joined(file.nFileIndexHigh, file.nFileIndexLow),
      .links = file.nNumberOfLinks,
      .permissions = (file.dwFileAttributes & execute_attribute) != 0 ? owners_execute_bit : 0,
      .modified = since_1970(file.ftLastWriteTime)};
}

DWORD rights_of(Access access) {
  switch (access) {
    case Access::exist:
      return 0;
    case Access::read:
      return FILE_READ_DATA;
    case Access::read_and_write:
      return FILE_READ_DATA | FILE_WRITE_DATA;
    case Access::list_folder:
      return FILE_LIST_DIRECTORY;
    case Access::add_to_folder:
      return FILE_ADD_FILE | FILE_ADD_SUBDIRECTORY;
  }
  return 0;
}

}  // namespace

std::optional<FileStatus> status_of(const char* path) {
  const Handle file = open_handle(path, 0);
  return file ? status_of_handle(file.get()) : std::nullopt;
}

std::optional<FileStatus> status_of(int descriptor) {
  return status_of_handle(handle_of(descriptor));
}

bool set_permissions(const char* path, unsigned permissions) {
  const std::wstring name = to_system_path(path);
  const DWORD attributes = GetFileAttributesW(name.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return false;
  if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return true;
  const DWORD flag = (permissions & owners_execute_bit) != 0 ? execute_attribute : 0;
  return SetFileAttributesW(name.c_str(), (attributes & ~execute_attribute) | flag) != 0;
}

uint64_t pid_namespace_of(const char* /*link*/) { return 0; }

// Opening changes nothing. A file that another program has locked for now is no lack of access.
int access_error(const char* path, Access access) {
  if (access == Access::list_folder && status_of(path).value_or(FileStatus()).is_regular)
    return ENOTDIR;
  return open_handle(path, rights_of(access)) || errno == EBUSY ? 0 : errno;
}

}  // namespace jitprobe::os
