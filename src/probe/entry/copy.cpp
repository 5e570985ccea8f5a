// usage: jitprobe-copy FOLDER FILE...
//
// Copies these files of the working folder. It is all that runs in jitprobe's own image, from which
// a pod's init container brings jitprobe to a volume.
#include "probe/entry/freestanding.h"

namespace jitprobe::probe {
namespace {

bool copy_into(long folder, const char* name) {
  constexpr int runnable = 0755;
  constexpr long all = 1L << 30U;
  const long source = open_file(name, O_RDONLY);
  const long copy =
      raw_system_call(SYS_openat, folder, name, O_WRONLY | O_CREAT | O_TRUNC, runnable);
  long count = 1;
  while (count > 0) count = raw_system_call(SYS_sendfile, copy, source, nullptr, all);
  return count == 0 && raw_system_call(SYS_fchmod, copy, runnable) == 0;
}

}  // namespace

void enter(long* stack) {
  char** arguments = reinterpret_cast<char**>(stack + 1);
  if (*stack < 2) exit_with(2);
  const long folder = open_file(arguments[1], O_RDONLY | O_DIRECTORY);
  for (char** name = arguments + 2; *name != nullptr; ++name) {
    if (copy_into(folder, *name)) continue;
    write_texts(STDERR_FILENO, {"jitprobe: cannot copy ", *name, " to ", arguments[1], "\n"});
    exit_with(1);
  }
  exit_with(0);
}

}  // namespace jitprobe::probe
