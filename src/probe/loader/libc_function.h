#pragma once

#include <atomic>
#include <cstdint>

namespace jitprobe::probe {

// A function of the target's libc that the probe stands in front of. The probe's own libc has
// another errno, so what the real function sets is what its caller finds.
template <class Function>
class LibcFunction {
 public:
  // The address to bind. The function of a second libc, which dlmopen brings, is left alone.
  uintptr_t wrap(uintptr_t function, Function* wrapper) {
    uintptr_t known = 0;
    const bool is_ours = address_.compare_exchange_strong(known, function) || known == function;
    return is_ours ? reinterpret_cast<uintptr_t>(wrapper) : function;
  }

  Function* real() const { return reinterpret_cast<Function*>(address_.load()); }

 private:
  std::atomic<uintptr_t> address_{0};
};

}  // namespace jitprobe::probe
