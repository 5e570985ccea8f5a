// A constructor whose last act is a dlopen. The compiler makes that a jump, so the loader takes
// whoever called the constructor for the caller of dlopen.
#include <dlfcn.h>

[[gnu::constructor]] static void construct() {
  dlopen("libembedded_ptx.so", RTLD_NOW | RTLD_GLOBAL);
}
