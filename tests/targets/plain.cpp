// Prints its arguments, loads those that name a library, and exits with 5.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    std::printf("%s\n", argv[i]);
#ifndef STATIC
    if (std::string_view(argv[i]).ends_with(".so") && dlopen(argv[i], RTLD_NOW) == nullptr)
      return 1;
#endif
  }
  const bool has_plugin =
#ifdef STATIC
      false;
#else
      dlsym(RTLD_DEFAULT, "embedded_ptx") != nullptr;
#endif
  std::printf("uid %d, plugin %d, next descriptor %d\n", static_cast<int>(getuid()),
              static_cast<int>(has_plugin), dup(0));
  return 5;
}
