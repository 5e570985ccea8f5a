#pragma once

#include <exception>

#include "os/process/signals.h"

namespace jitprobe::commands::bake {

// Thrown for Ctrl-C and its kin, so that every scratch file goes before jitprobe ends.
struct Interruption : std::exception {
  explicit Interruption(int number) : signal(number) {}

  int signal;
};

inline void stop_if_interrupted(os::Signals& signals) {
  while (const auto signal = signals.next()) {
    if (os::asks_to_end(signal->number)) throw Interruption(signal->number);
  }
}

}  // namespace jitprobe::commands::bake
