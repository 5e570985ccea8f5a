// Runs CPython from its shared library: python_host LIBPYTHON ARGUMENTS...
#include <dlfcn.h>

int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return 127;
  argv[1] = argv[0];
  return reinterpret_cast<int (*)(int, char**)>(dlsym(library, "Py_BytesMain"))(argc - 1, argv + 1);
}
