#include "probe/common/process_view.h"

#include "probe/common/objects.h"

namespace jitprobe::probe {

// The loader reports each change as it happens.
void refresh_objects() {}

char** target_environment() {
  // An executable that names the variable holds the copy that libc uses too.
  for (const auto role : {LoadedObject::Role::executable, LoadedObject::Role::libc}) {
    for (const char* name : {"__environ", "environ"}) {
      if (void* variable = find_symbol(role, name)) return *static_cast<char***>(variable);
    }
  }
  return nullptr;
}

int* target_errno() {
  static std::atomic<int* (*)()> errno_location{nullptr};
  if (errno_location == nullptr)
    errno_location =
        reinterpret_cast<int* (*)()>(find_symbol(LoadedObject::Role::libc, "__errno_location"));
  return errno_location == nullptr ? nullptr : errno_location.load()();
}

}  // namespace jitprobe::probe
