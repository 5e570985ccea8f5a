// Folders that stand in for the user's caches of compiled code, which trials never touch.
#pragma once

#include <functional>
#include <set>

#include "cuda/cache/location.h"
#include "findings/finding.h"
#include "record/launch/plan.h"

namespace jitprobe::commands::compare {

class PrivateCaches {
 public:
  // For the program of this plan.
  PrivateCaches(std::string root, const launch::LaunchPlan& plan);

  // Moves each cache that the program would use here. Returns the driver's.
  std::string redirect(os::Environment& environment) const;

  // Whether that does so for this variable.
  bool redirects(std::string_view variable) const;

  // A folder for another variable. It is made if need be.
  std::string folder_for(std::string_view variable) const;

  void clear() const;
  size_t count_files() const;

  // Whether the user's own caches hold most of what these do. `find` says which of some files
  // exist.
  using FileFinder = std::function<std::set<std::string>(std::vector<std::string>)>;
  bool are_like_users(const FileFinder& find) const;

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
  bool is_for_container_;  // Whose folders go with it.
  std::vector<Cache> caches_;
};

}  // namespace jitprobe::commands::compare
