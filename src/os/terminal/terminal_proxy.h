// A pseudo-terminal that stands in for the real one as the target's stdout or stderr.
//
// The target keeps the real one as its stdin and controlling terminal. So what it sets on the
// stand-in, as curses does to get keys one by one, is copied to the real one.
#pragma once

#include <termios.h>

#include <string>

#include "os/descriptor.h"

namespace jitprobe::os {

class TerminalProxy {
 public:
  // Opens the stand-in's two ends. Throws Error.
  TerminalProxy(int real, Descriptor& master, Descriptor& slave);

  // Copies the window's size from the real terminal, and the modes that the target changed to it.
  void synchronise();

  // Takes out the carriage returns that the stand-in put in. The real terminal adds its own.
  std::string as_written(std::string_view bytes);

 private:
  int real_;
  int master_;
  termios known_{};    // The stand-in's modes when they were last copied.
  termios changed_{};  // The bits that the target has ever changed.
  bool was_in_foreground_ = true;
  bool holds_return_ = false;
};

}  // namespace jitprobe::os
