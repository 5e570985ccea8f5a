// Folders that stand in for the user's caches of compiled code, which trials never touch.
#pragma once

#include "cuda/cache/location.h"
#include "findings/finding.h"
#include "os/environment.h"

namespace jitprobe::commands::compare {

class PrivateCaches {
 public:
  // `users` is the environment that the program would have.
  PrivateCaches(std::string root, const os::Environment& users);

  // Moves each cache that the program would use here. Returns the driver's.
  std::string redirect(os::Environment& environment) const;

  // Whether that does so for this variable.
  bool redirects(std::string_view variable) const;

  // A folder for another variable. It is made if need be.
  std::string folder_for(std::string_view variable) const;

  void clear() const;
  size_t count_files() const;

  // Whether the user's own caches hold most of what these do.
  bool are_like_users() const;

  // How to have the user's next start find what these hold.
  analysis::Fix advise_keeping() const;

 private:
  struct Cache {
    std::string_view variable;
    std::string_view short_name;
    std::string users_folder;
    std::string_view below_variable;
    bool lasts = true;  // The user's can be written, and is in no temporary folder.
  };

  std::string contents_of(const Cache& cache) const;

  std::string root_;
  std::vector<Cache> caches_;
};

}  // namespace jitprobe::commands::compare
