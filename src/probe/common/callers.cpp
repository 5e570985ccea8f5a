// Finds who asked: the stack is followed out through NVIDIA's libraries, and no further.
#include "cuda/image/vendor.h"
#include "probe/common/objects.h"
#include "probe/common/stack.h"
#include "support/views.h"

namespace jitprobe::probe {

Callers find_callers(uintptr_t return_address) {
  using Role = LoadedObject::Role;
  Callers callers;
  walk_stack([&callers](const Frame& frame) {
    // The loader source is in no object. The loader and libc stand between a library and its
    // dlopen.
    const LoadedObject* object = object_holding(frame.address);
    if (object == nullptr || object->role == Role::loader || object->role == Role::libc ||
        object->role == Role::probe || object->role == Role::cupti)
      return true;
    if (callers.nearest == 0 && object->role != Role::driver &&
        !image::is_cuda_runtime(object->path)) {
      callers.nearest = frame.address;
    }
    if (!object->is_vendor_library) {
      if (!callers.api_file.empty()) callers.asker = object->path;
      return false;
    }
    // A function that ends by jumping to another leaves no frame, and then has no name here.
    const std::string_view function = function_holding(*object, frame.address);
    if (!function.empty() || callers.api_file != object->path) callers.api = function;
    callers.api_file = object->path;
    return true;
  });
  if (callers.nearest == 0) callers.nearest = return_address;
  return callers;
}

std::string_view find_asker_function(std::string_view asker) {
  constexpr size_t longest_name = 400;
  if (asker.empty()) return {};
  std::string_view outermost;
  bool is_inside = false;
  walk_stack([&](const Frame& frame) {
    const LoadedObject* object = object_holding(frame.address);
    // libc stands between two frames of one file when that calls pthread_once.
    if (object == nullptr || object->role == LoadedObject::Role::libc) return true;
    if (object->path != asker) return !is_inside;
    is_inside = true;
    if (const std::string_view name = function_holding(*object, frame.address); !name.empty())
      outermost = name;
    return true;
  });
  return first(outermost, longest_name);
}

}  // namespace jitprobe::probe
