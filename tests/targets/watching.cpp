// Preloaded, it starts the probe's watch as docs/windows.md has a program do by itself.
#include <dlfcn.h>

#include <cstdlib>

[[gnu::constructor]] static void start_watch() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* probe = path == nullptr ? nullptr : dlopen(path, RTLD_NOW))
    reinterpret_cast<void (*)()>(dlsym(probe, "jitprobe_watch"))();
}
