#pragma once

#include <new>

namespace jitprobe::probe {

// On Windows the probe converts its paths in strings. A lack of memory must not end the target.
template <class Work>
void unless_out_of_memory(Work work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    return;
  }
}

}  // namespace jitprobe::probe
