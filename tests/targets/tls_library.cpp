// Thread-local storage of SIZE bytes aligned to ALIGNMENT. The build chooses the TLS model.
#include <cstdint>

extern "C" {
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
alignas(ALIGNMENT) __thread char STORAGE[SIZE] = {42};

int check_storage() {
  const volatile auto address = reinterpret_cast<uintptr_t>(STORAGE);
  return address % ALIGNMENT == 0 ? STORAGE[0] : -1;
}
}
