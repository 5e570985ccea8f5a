// Reaches another library's thread-local variable by the initial-exec model.
#include <cstdio>

extern "C" __thread char linked_storage[];  // NOLINT(modernize-avoid-c-arrays)

[[gnu::constructor]] static void borrow() { std::printf("borrowed %d\n", linked_storage[0]); }
