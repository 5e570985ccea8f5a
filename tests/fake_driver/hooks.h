// How the fake CUPTI listens to the fake driver.
#pragma once

#include <cstdint>

enum class FakeJit : uint8_t { cache_load = 1, cache_store = 2, compile = 3 };

struct FakeHooks {
  void (*call)(const char* name, bool entering, const void* arguments, const int* result,
               uint32_t correlation);
  void (*jit)(FakeJit operation, uint64_t start, uint64_t end, uint32_t correlation,
              const char* path);
  void (*init_finished)();
};

extern "C" FakeHooks fake_hooks;
