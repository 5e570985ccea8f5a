#include "probe/cupti/system.h"

#include "cuda/variables/names.h"
#include "os/windows/win32.h"
#include "probe/common/objects.h"
#include "probe/common/system.h"
#include "probe/common/windows/guarded.h"
#include "probe/cupti/hand_over.h"

namespace jitprobe::probe {
namespace {

bool (*repeated_step)() = nullptr;
DWORD milliseconds_between_steps = 0;

DWORD WINAPI repeat(void* /*unused*/) {
  do {
    Sleep(milliseconds_between_steps);
  } while (repeated_step());
  return 0;
}

}  // namespace

void* load_library(const char* path) {
  // A DLL that is damaged must not bring up a dialog in the target.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE library = nullptr;
  DWORD error = ERROR_NOT_ENOUGH_MEMORY;
  unless_out_of_memory([&] {
    const std::wstring name = os::to_system_path(path);
    library = LoadLibraryExW(name.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
    error = GetLastError();
  });
  SetThreadErrorMode(mode, nullptr);
  SetLastError(error);
  return library;
}

void* library_function(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

void append_load_error(Buffer& out) {
  unless_out_of_memory(
      [&] { out.append("its DLL could not be used: " + os::describe_last_error()); });
}

bool has_loader_source() { return false; }

void repeat_on_thread(bool (*step)(), Nanos period) {
  repeated_step = step;
  milliseconds_between_steps =
      static_cast<DWORD>(std::chrono::duration_cast<std::chrono::milliseconds>(period).count());
  const os::Handle thread(CreateThread(nullptr, 0, repeat, nullptr, 0, nullptr));
}

bool choose_cupti(Buffer& path, Buffer& problem) {
  for (const LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
    if (!object->loaded || object->role != LoadedObject::Role::cupti) continue;
    problem.append("the program brings its own, ");
    problem.append(base_name(object->path));
    return false;
  }
  path.append(value_of(own_environment(), variable::found_cupti));
  if (path.view().empty()) problem.append("it was not found, or JITPROBE_CUPTI is none");
  return !path.view().empty();
}

bool arrange_hand_over(void (* /*let_go*/)()) { return true; }

}  // namespace jitprobe::probe
