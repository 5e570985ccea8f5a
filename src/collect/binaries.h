// Walks the files that `inspect` is given: folders, wheels, and the libraries that files need.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "image/device_code.h"
#include "image/vendor.h"

namespace jitprobe::collect {

struct Binary {
  std::string path;    // Of a wheel's member: "WHEEL!MEMBER".
  std::string soname;  // If it has one.
  image::Modules modules;

  bool is_vendor_library() const {
    return image::is_vendor_library(soname.empty() ? path : soname);
  }
};

struct FileProblem {
  std::string path;
  std::string message;
};

struct Walk {
  size_t files_read = 0;
  std::vector<FileProblem> errors;
  std::vector<FileProblem> missing_libraries;  // The message is the library's name.
};

// Calls `visit` once for each file with device code, whose bytes are valid for that call only.
// An Error from reading a file, or from `visit`, is recorded, and the walk goes on.
Walk walk_binaries(const std::vector<std::string>& paths, bool with_libraries,
                   const std::function<void(const Binary&)>& visit);

}  // namespace jitprobe::collect
