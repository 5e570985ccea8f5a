// Stands in for one of NVIDIA's libraries: a public function that loads code further down.
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
int cuModuleLoad(void** module, const char* path);

[[gnu::noinline]] static int load_kernels(const char* path) {
  void* module = nullptr;
  return cuModuleLoad(&module, path);
}

int cusolverDnCreate(const char* path) { return load_kernels(path) == 0 ? 0 : 7; }
// NOLINTEND(readability-identifier-naming)
}
