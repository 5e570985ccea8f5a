#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace jitprobe::probe {

// A map from the driver's handles that needs no lock and no allocation. A handle evicts the one
// that had its slot, so a miss means "not known", never "not seen".
class HandleTable {
 public:
  void put(uintptr_t handle, uintptr_t value) {
    Slot& slot = slots_[slot_for(handle)];
    slot.value.store(value, std::memory_order_relaxed);
    slot.check.store(handle ^ value, std::memory_order_relaxed);
  }

  // Zero for a miss.
  uintptr_t get(uintptr_t handle) const {
    const Slot& slot = slots_[slot_for(handle)];
    const uintptr_t value = slot.value.load(std::memory_order_relaxed);
    return (slot.check.load(std::memory_order_relaxed) ^ value) == handle ? value : 0;
  }

 private:
  // Storing key ^ value makes a slot that two threads tore read as a miss.
  struct Slot {
    std::atomic<uintptr_t> check;
    std::atomic<uintptr_t> value;
  };
  static constexpr unsigned bits = 15;

  static size_t slot_for(uintptr_t handle) { return handle * 0x9E3779B97F4A7C15ULL >> (64 - bits); }

  std::array<Slot, size_t{1} << bits> slots_{};
};

}  // namespace jitprobe::probe
