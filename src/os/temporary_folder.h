#pragma once

#include <string>

#include "os/descriptor.h"

namespace jitprobe::os {

// A private folder that is removed with all it holds. It is made in the first of TMPDIR, /tmp and
// /dev/shm that has room; if none has, the constructor throws Error.
class TemporaryFolder {
 public:
  TemporaryFolder();
  explicit TemporaryFolder(const std::string& parent);  // It is hidden there.
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  Descriptor lock_;
};

// Makes the folder if need be, and says whether it is this user's alone. Linux only.
bool claim_folder(const std::string& path);

// Removes this user's temporary folders whose jitprobe was killed. Linux only.
void remove_abandoned_folders();

}  // namespace jitprobe::os
