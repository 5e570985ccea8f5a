// A runtime-API program that does what its arguments say, in order, and prints what each step
// took. It stops at the first error.
//
//   launch            run the executable's own kernel
//   loop COUNT        launch that kernel COUNT times, once for each line of input
//   graph             capture that kernel in a graph, and launch the graph
//   linked            run the kernel of the library that it is linked to
//   dlopen LIBRARY    load a library and run its kernel, if it has one
//   threads A B       the same for two libraries at once
//   reset             destroy the context, and make a new one
//   allocate GIB      allocate that much on the GPU
//   fork              leave the other steps to a child, and exit as it does
//   wait              say "waiting", and wait for a line of input
//   sleep MS          wait
//   _exit             end without running exit handlers
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <string>
#include <thread>

extern "C" int own(float* values, int launches);
extern "C" int own_in_graph(float* values);
extern "C" __attribute__((weak)) int library(float* values, int launches);

namespace {

template <class Step>
void timed(const std::string& name, Step step) {
  const auto start = std::chrono::steady_clock::now();
  const int error = step();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  if (error != 0) {
    std::printf("%s failed %d\n", name.c_str(), error);
    std::exit(3);
  }
  std::printf("%s %.6f\n", name.c_str(), took.count());
  std::fflush(stdout);
}

float* device_values() {
  static float* const values = [] {
    float* memory = nullptr;
    timed("context", [&memory] { return cudaMalloc(&memory, 32 * sizeof(float)); });
    return memory;
  }();
  return values;
}

int run_library(const char* path) {
  void* handle = dlopen(path, RTLD_NOW);
  if (handle == nullptr) return -1;
  const auto run = reinterpret_cast<decltype(&own)>(dlsym(handle, "library"));
  return run == nullptr ? 0 : run(device_values(), 1);
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    if (step == "launch" || step == "linked") {
      float* values = device_values();
      timed(step, [&] { return (step == "linked" ? library : own)(values, 1); });
    } else if (step == "loop") {
      const int launches = std::atoi(argv[++i]);
      while (std::getchar() == '\n') timed(step, [&] { return own(device_values(), launches); });
    } else if (step == "graph") {
      timed(step, [] { return own_in_graph(device_values()); });
    } else if (step == "dlopen") {
      timed(step, [&] { return run_library(argv[++i]); });
    } else if (step == "threads") {
      timed(step, [&] {
        auto other = std::async(std::launch::async, run_library, argv[++i]);
        const int error = run_library(argv[++i]);
        return error != 0 ? error : other.get();
      });
    } else if (step == "reset") {
      timed(step, [] { return cudaDeviceReset() | cudaFree(nullptr); });
    } else if (step == "allocate") {
      void* memory = nullptr;
      timed(step, [&] { return cudaMalloc(&memory, std::stoull(argv[++i]) << 30U); });
    } else if (step == "fork") {
      int status = 0;
      if (fork() != 0 && wait(&status) > 0) return WEXITSTATUS(status);
    } else if (step == "wait") {
      std::puts("waiting");
      std::fflush(stdout);
      std::getchar();
    } else if (step == "sleep") {
      std::this_thread::sleep_for(std::chrono::milliseconds(std::atoi(argv[++i])));
    } else if (step == "_exit") {
      _exit(0);
    } else {
      std::fprintf(stderr, "unknown step %s\n", step.c_str());
      return 2;
    }
  }
}
