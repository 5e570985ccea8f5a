// For every sanitizer: uses the fake driver and NVTX from two threads, and then, if asked to,
// commits the fault that the sanitizer is there to find. It needs no C++ library, which MSan cannot
// follow. usage: sanitised PTX [FAULT]
#include <pthread.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define MARK(name) nvtxMarkA(name)
#else
#define MARK(name)
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int cuInit(unsigned flags);
extern "C" int cuDevicePrimaryCtxRetain(void** context, int device);
extern "C" int cuModuleLoad(void** module, const char* path);
extern "C" [[gnu::weak]] void __msan_scoped_disable_interceptor_checks();
extern "C" [[gnu::weak]] void __msan_scoped_enable_interceptor_checks();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

volatile int shared = 0;
int* volatile block = nullptr;

std::atomic<bool> has_worked{false};

// The driver is not instrumented, so MSan would find fault with its use of libc.
template <class Call>
int in_driver(Call call) {
  const bool has_msan = __msan_scoped_disable_interceptor_checks != nullptr;
  if (has_msan) __msan_scoped_disable_interceptor_checks();
  const int result = call();
  if (has_msan) __msan_scoped_enable_interceptor_checks();
  return result;
}

// If the probe synchronised threads in a way that TSan sees, that would hide the race.
void* work(void* races) {
  void* context = nullptr;
  MARK("before");
  if (races != nullptr) shared = 1;
  MARK("after");
  in_driver([&context] { return cuDevicePrimaryCtxRetain(&context, 0); });
  has_worked.store(true, std::memory_order_relaxed);
  return nullptr;
}

}  // namespace

int main(int argc, char** argv) {
  const auto is_asked = [&](const char* fault) {
    return argc > 2 && std::strcmp(argv[2], fault) == 0;
  };
  void* module = nullptr;
  MARK("main");
  std::printf("init %d\n", in_driver([] { return cuInit(0); }));
  pthread_t thread{};
  pthread_create(&thread, nullptr, work, is_asked("race") ? &thread : nullptr);
  // This orders the threads in time, and is no synchronisation.
  while (!has_worked.load(std::memory_order_relaxed)) sched_yield();
  work(is_asked("race") ? &thread : nullptr);
  pthread_join(thread, nullptr);
  std::printf("load %d\n", in_driver([&] { return cuModuleLoad(&module, argv[1]); }));
  std::fflush(stdout);

  block = static_cast<int*>(std::malloc(sizeof(int)));
  if (is_asked("overflow")) block[argc - 2] = 1;
  if (is_asked("uninitialised") && *block == 7) std::puts("seven");
  if (is_asked("undefined")) shared = INT_MAX - 1 + argc;
  if (!is_asked("leak")) std::free(block);
  block = nullptr;
  return 0;
}
