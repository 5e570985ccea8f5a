#include "os/temporary_folder.h"

#include <cerrno>
#include <random>

#include "os/files.h"
#include "os/windows/win32.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::os {

TemporaryFolder::TemporaryFolder()
    : TemporaryFolder(real_path(from_system_path(
          filled_by([](wchar_t* out, DWORD size) { return GetTempPathW(size, out); })))) {}

TemporaryFolder::TemporaryFolder(const std::string& place) {
  std::string parent = place;
  if (parent.ends_with('/')) parent.pop_back();
  do {
    path_ = format("{}/jitprobe-{:08x}", parent, std::random_device()());
    if (try_make_folder(path_, 0)) return;
  } while (errno == EEXIST);
  throw Error(
      format("cannot write in {}: {}. TMP chooses the place", parent, describe_errno(errno)));
}

TemporaryFolder::~TemporaryFolder() { remove_folder(path_); }

}  // namespace jitprobe::os
