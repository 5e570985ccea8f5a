#include "os/temporary_folder.h"

#include <sys/statvfs.h>

#include <cstdlib>

#include "os/environment.h"
#include "os/files.h"
#include "support/error.h"

namespace jitprobe::os {

TemporaryFolder::TemporaryFolder() {
  constexpr uint64_t least_room = uint64_t{64} * 1024;
  for (const std::string& parent :
       {environment_value("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    struct statvfs status {};
    if (statvfs(parent.c_str(), &status) != 0 ||
        (status.f_blocks != 0 && status.f_bavail * status.f_frsize < least_room)) {
      continue;
    }
    path_ = real_path(parent) + "/jitprobe-XXXXXX";
    if (mkdtemp(path_.data()) != nullptr) return;
  }
  throw Error("none of TMPDIR, /tmp and /dev/shm is writable and has room");
}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/.jitprobe-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw Error("cannot write in " + parent + ": " + describe_errno(errno));
}

TemporaryFolder::~TemporaryFolder() { remove_folder(path_); }

}  // namespace jitprobe::os
