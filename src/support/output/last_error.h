// Finds the error in what a process wrote to stderr last.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitprobe {

struct LastError {
  std::string exception;  // Its type, if the error is a traceback of Python's.
  std::string file;       // The innermost line of the user's own code in that.
  int line = 0;
  std::vector<std::string> words;  // The few lines to show.
  std::string messages;            // Those of all exceptions that led to it, without their source.
};

LastError find_last_error(std::string_view output);

}  // namespace jitprobe
