#include "os/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "os/environment.h"
#include "os/files.h"
#include "support/error.h"

namespace jitprobe::os {

namespace {

// A file beside such a folder tells it from one of the user's, and is locked while it is in use.
constexpr const char* lock_suffix = ".jitprobe-lock";

bool is_own(const std::string& path, unsigned type) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type &&
         status.st_uid == geteuid();
}

std::vector<std::string> parent_folders() {
  return {environment_value("TMPDIR"), "/tmp", "/dev/shm"};
}

Descriptor take_lock(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600));
  return flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : Descriptor();
}

}  // namespace

bool claim_folder(const std::string& path) {
  try_make_folder(path, 0700);
  return is_own(path, S_IFDIR) && chmod(path.c_str(), 0700) == 0;
}

void remove_abandoned_folders() {
  for (const std::string& parent : parent_folders()) {
    if (parent.empty()) continue;
    for (const std::string& folder : expand_pattern(literal_pattern(parent) + "/jitprobe-??????")) {
      const std::string lock = folder + lock_suffix;
      if (!is_own(folder, S_IFDIR) || !is_own(lock, S_IFREG) || !take_lock(lock, 0).is_open())
        continue;
      remove_folder(folder);
      remove_file(lock);
    }
  }
}

TemporaryFolder::TemporaryFolder() {
  constexpr uint64_t least_room = uint64_t{64} * 1024;
  for (const std::string& parent : parent_folders()) {
    struct statvfs status {};
    if (statvfs(parent.c_str(), &status) != 0 ||
        (status.f_blocks != 0 && status.f_bavail * status.f_frsize < least_room)) {
      continue;
    }
    path_ = real_path(parent) + "/jitprobe-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) continue;
    // It gets its name only once it is locked.
    const std::string unnamed = path_ + "/.lock";
    lock_ = take_lock(unnamed, O_CREAT);
    if (!lock_.is_open() || !rename_file(unnamed, path_ + lock_suffix)) remove_file(unnamed);
    return;
  }
  throw Error("none of TMPDIR, /tmp and /dev/shm is writable and has room");
}

TemporaryFolder::TemporaryFolder(const std::string& parent) : path_(parent + "/.jitprobe-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw Error("cannot write in " + parent + ": " + describe_errno(errno));
}

TemporaryFolder::~TemporaryFolder() {
  remove_folder(path_);
  if (lock_.is_open()) remove_file(path_ + lock_suffix);
}

}  // namespace jitprobe::os
