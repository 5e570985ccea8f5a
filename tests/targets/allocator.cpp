// An allocator with the habits of real ones: it reads its settings at its first call, and counts in
// thread-local storage of the default model, which the loader makes with malloc if it is dynamic.
#include <cstdio>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __libc_malloc(size_t size);
extern "C" void* __libc_calloc(size_t count, size_t size);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

thread_local volatile size_t calls = 0;
const char* setting = nullptr;

void count_call() {
  calls = calls + 1;
  if (setting == nullptr) setting = std::getenv("ALLOCATOR_SETTING");
  if (setting == nullptr) setting = "unset";
}

[[gnu::destructor]] void report() { std::printf("the allocator's setting was %s\n", setting); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" void* malloc(size_t size) noexcept {
  count_call();
  return __libc_malloc(size);
}

extern "C" void* calloc(size_t count, size_t size) noexcept {
  count_call();
  return __libc_calloc(count, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
