#include "probe/common/process_view.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/cupti/loaded_files.h"

namespace jitprobe::probe {

uint64_t locate(uintptr_t address, Buffer& path) {
  const auto file = find_file_holding(address);
  if (!file) return 0;
  if (file->name[0] == '\0') {
    path.append(executable_path());
  } else {
    append_full_path(path, file->name, File(file->name, O_PATH));
  }
  return address - file->base;
}

Callers find_callers(uintptr_t /*return_address*/) { return {find_caller_of_driver()}; }

char** target_environment() { return environ; }

void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver == nullptr ? nullptr : dlsym(driver, name);
}

}  // namespace jitprobe::probe
