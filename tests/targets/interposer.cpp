// A user's own LD_PRELOAD library, which finds the real function through RTLD_NEXT.
#include <dlfcn.h>
#include <unistd.h>

extern "C" uid_t getuid() noexcept {
  return reinterpret_cast<uid_t (*)()>(dlsym(RTLD_NEXT, "getuid"))() + 4242;
}
