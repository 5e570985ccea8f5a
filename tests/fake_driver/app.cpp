// A program for the fake driver that does what its arguments say, in order. It reaches the driver
// as the CUDA runtime does, through cuGetProcAddress; with LINKED, by direct calls.
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "libraries.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuDevicePrimaryCtxReset(unsigned device);
int cuModuleLoad(void** module, const char* path);
int cuModuleLoadData(void** module, const char* image);
int cuModuleGetFunction(void** function, void* module, const char* name);
int cuModuleUnload(void* module);
int cuMemAlloc_v2(void** memory, uint64_t bytes);
int cuMemHostAlloc(void** memory, uint64_t bytes, unsigned flags);
int cuFuncSetAttribute(void* function, int attribute, int value);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   uintptr_t, uintptr_t, uintptr_t);
}
// NOLINTEND(readability-identifier-naming)

namespace {

#ifdef LINKED
#define DRIVER(name) name
#else
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(driver_function(#name))

void* driver_function(const char* name) {
  static void* const driver = open_library(driver_name);
  if (driver == nullptr) std::exit(4);
  void* function = nullptr;
  reinterpret_cast<int (*)(const char*, void**, int, uint64_t, int*)>(
      symbol_of(driver, "cuGetProcAddress_v2"))(name, &function, 13000, 0, nullptr);
  return function;
}
#endif

#ifdef _WIN32
constexpr int line_buffering = _IONBF;  // The nearest that Windows has.
#else
constexpr int line_buffering = _IOLBF;
#endif

void check(int result) {
  if (result == 0) return;
  std::printf("failed %d\n", result);
  std::exit(3);
}

std::atomic<void*> last_module{nullptr};
std::atomic<void*> last_function{nullptr};

void launch_function(void* function) {
  check(DRIVER(cuLaunchKernel)(function, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
}

void launch(void* module) {
  void* function = nullptr;
  check(DRIVER(cuModuleGetFunction)(&function, module, "kernel"));
  for (int i = 0; i < 2; ++i) launch_function(function);
  last_module = module;
  last_function = function;
}

void use_gpu(int gpu) {
  void* context = nullptr;
  check(DRIVER(cuDevicePrimaryCtxRetain)(&context, gpu));
}

// Calls a function of a library that takes one text.
void call(const char* library, const char* function, const char* argument) {
  check(
      reinterpret_cast<int (*)(const char*)>(symbol_of(open_library(library), function))(argument));
}

void spin(int milliseconds) {
  const std::clock_t end = std::clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
  while (std::clock() < end) {
  }
}

void run_file(const char* path) {
  void* module = nullptr;
  check(DRIVER(cuModuleLoad)(&module, path));
  launch(module);
}

void run_image(const char* image) {
  void* module = nullptr;
  check(DRIVER(cuModuleLoadData)(&module, image));
  launch(module);
}

void set_attribute(const char* path) {
  void* module = nullptr;
  void* function = nullptr;
  check(DRIVER(cuModuleLoad)(&module, path));
  check(DRIVER(cuModuleGetFunction)(&function, module, "kernel"));
  check(DRIVER(cuFuncSetAttribute)(function, 8, 1));
}

int allocate(const char* mebibytes) {
  void* memory = nullptr;
  return DRIVER(cuMemAlloc_v2)(&memory, std::stoull(mebibytes) << 20U);
}

[[gnu::noinline]] void pin(const char* mebibytes) {
  void* memory = nullptr;
  check(DRIVER(cuMemHostAlloc)(&memory, std::stoull(mebibytes) << 20U, 0));
}

#ifndef _WIN32
// As a profiler within the program does.
void subscribe_to_cupti() {
  void* subscriber = nullptr;
  void (*callback)() = [] {};
  check(reinterpret_cast<int (*)(void**, void (*)(), void*)>(
      dlsym(dlopen("libcupti.so", RTLD_NOW), "cuptiSubscribe"))(&subscriber, callback, nullptr));
}

void print_file_of(void* function) {
  Dl_info info{};
  check(dladdr(function, &info) == 0 ? -1 : 0);
  std::printf("%s in %s\n", info.dli_sname, info.dli_fname);
}
#endif

void timed_sleep(const char* milliseconds) {
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(milliseconds)));
  std::printf("sleep %f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace

int main(int /*argc*/, char** argv) {
  std::setvbuf(stdout, nullptr, line_buffering, 0);
  const auto next = [&argv] { return *++argv; };
  std::map<std::string, std::function<void()>> steps{
      {"init",
       [] {
         check(DRIVER(cuInit)(0));
         use_gpu(0);
       }},
      {"gpu", [&] { use_gpu(std::stoi(next())); }},
      {"allocate", [&] { check(allocate(next())); }},
      {"try-to-allocate", [&] { allocate(next()); }},
      {"pin", [&] { pin(next()); }},
      {"reset", [] { check(DRIVER(cuDevicePrimaryCtxReset)(0)); }},
      {"launch-again", [] { launch_function(last_function); }},
      {"unload", [] { check(DRIVER(cuModuleUnload)(last_module)); }},
      {"repeat",
       [&] {
         const int count = std::stoi(next());
         const char* path = next();
         for (int i = 0; i < count; ++i) run_file(path);
       }},
      {"launch-often",
       [&] {
         for (int left = std::stoi(next()); left > 0; --left) launch_function(last_function);
       }},
      {"set-attribute", [&] { set_attribute(next()); }},
      {"call",
       [&] {
         const char* library = next();
         const char* function = next();
         call(library, function, next());
       }},
      {"system", [&] { check(std::system(next())); }},
      {"spin", [&] { spin(std::stoi(next())); }},
      {"run", [&] { run_file(next()); }},
      {"run-from-heap",
       [&] {
         std::string image;
         std::getline(std::ifstream(next()), image, '\0');
         run_image(image.c_str());
       }},
      {"run-library",
       [&] {
         run_image(static_cast<const char*>(symbol_of(open_library(next()), "embedded_ptx")));
       }},
      {"run-both",
       [&] {
         const std::jthread other(run_file, next());
         run_file(next());
       }},
      {"dlopen", [&] { check(open_library(next()) == nullptr ? -1 : 0); }},
      {"putenv", [&] { putenv(next()); }},
      {"sleep", [&] { timed_sleep(next()); }},
      {"print", [&] { std::puts(next()); }},
      {"close-all",
       [] {
         for (int descriptor = 0; descriptor < 4096; ++descriptor) close(descriptor);
       }},
      {"after",
       [&] {
         std::thread([milliseconds = std::stoi(next()), signal = std::stoi(next())] {
           std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
           signal == 0 ? _exit(7) : static_cast<void>(raise(signal));
         }).detach();
       }},
      {"_exit", [] { _exit(0); }},
  };
#ifndef _WIN32
  steps.insert({
      {"subscribe", [] { subscribe_to_cupti(); }},
      {"locate", [] { print_file_of(reinterpret_cast<void*>(DRIVER(cuInit))); }},
      {"load-often",
       [&] {
         const int count = std::stoi(next());
         void* module = nullptr;
         // The first bytes of a loaded library are no PTX, so they pass for machine code.
         Dl_info library{};
         dladdr(dlsym(dlopen(next(), RTLD_NOW), "embedded_ptx"), &library);
         for (int i = 0; i < count; ++i)
           check(DRIVER(cuModuleLoadData)(&module, static_cast<const char*>(library.dli_fbase)));
       }},
      {"fork",
       [] {
         if (fork() == 0) return;
         wait(nullptr);
         _exit(0);
       }},
  });
#endif
  while (const char* step = next()) steps.at(step)();
}
