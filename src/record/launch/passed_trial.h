// Remembers that a trial succeeded, so that later runs need not make it again.
#pragma once

#include <string>

namespace jitprobe::launch {

// An empty file in the user's cache. It holds for this jitprobe and the file that was tried, as
// they are now.
class PassedTrial {
 public:
  PassedTrial(std::string_view trial, const std::string& tried_file);

  // For all later trials of this process.
  static void remember_nothing();

  bool is_remembered() const;
  void remember() const;

 private:
  std::string path_;  // Empty if the user has no home.
};

}  // namespace jitprobe::launch
