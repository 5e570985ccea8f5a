#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace jitprobe {

// The one way to report a failure. The message says what happened, to which file, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace jitprobe
