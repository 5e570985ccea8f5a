// Uses a library's thread-local storage, also on a thread with a small stack, and then that of
// each library named after "--load". Prints all that an exec by the probe could disturb.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

extern "C" int check_storage();
extern "C" __thread char linked_storage[];  // NOLINT(modernize-avoid-c-arrays)

static void* check(void* /*unused*/) {
#ifdef DIRECT
  std::printf("direct %d\n", linked_storage[0]);
#endif
  std::printf("storage %d\n", check_storage());
  return nullptr;
}

int main(int argc, char** argv) {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  const char* tunables = std::getenv("GLIBC_TUNABLES");
  std::printf("name %s, tunables '%s'\n", name.data(), tunables == nullptr ? "" : tunables);
  check(nullptr);
  pthread_attr_t attributes{};
  pthread_t thread{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, SIZE + size_t{32} * 1024);
  if (pthread_create(&thread, &attributes, check, nullptr) != 0 ||
      pthread_join(thread, nullptr) != 0)
    return 1;
  for (int i = 0; i < argc; ++i) {
    std::printf("argument '%s'\n", argv[i]);
    if (i > 0 && std::string_view(argv[i - 1]) == "--load" && dlopen(argv[i], RTLD_NOW) == nullptr)
      return 1;
  }
}
