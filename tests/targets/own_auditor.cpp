// A user's own LD_AUDIT library.
#include <link.h>
#include <unistd.h>

#include <string_view>

extern "C" unsigned la_version(unsigned version) { return version; }

extern "C" void la_preinit(uintptr_t* /*cookie*/) {
  constexpr std::string_view line = "audited\n";
  if (write(STDOUT_FILENO, line.data(), line.size()) < 0) _exit(1);
}
