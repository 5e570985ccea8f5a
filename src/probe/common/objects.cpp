#include "probe/common/objects.h"

#include <new>

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

std::atomic<LoadedObject*> newest{nullptr};

}  // namespace

LoadedObject* find_or_make_object(std::string_view path) {
  for (LoadedObject* object = newest; object != nullptr; object = object->older) {
    if (!object->loaded && object->path == path) return object;
  }
  void* memory = allocate_forever(sizeof(LoadedObject) + path.size());
  if (memory == nullptr) return nullptr;
  auto* object = new (memory) LoadedObject{};
  auto* text = static_cast<char*>(memory) + sizeof(LoadedObject);
  std::copy(path.begin(), path.end(), text);
  object->path = {text, path.size()};
  object->older = newest;
  newest = object;
  return object;
}

LoadedObject* newest_object() { return newest; }

void* allocate_forever(size_t size) {
  static char* next = nullptr;
  static size_t left = 0;
  size = (size + 15) & ~size_t{15};
  if (size > left) {
    const size_t chunk = std::max(size, size_t{64} * 1024);
    void* pages = map_pages(chunk);
    if (pages == nullptr) return nullptr;
    next = static_cast<char*>(pages);
    left = chunk;
  }
  left -= size;
  next += size;
  return next - size;
}

const LoadedObject* object_holding(uintptr_t address) {
  for (const LoadedObject* object = newest; object != nullptr; object = object->older) {
    if (object->loaded && object->extent.holds(address)) return object;
  }
  return nullptr;
}

std::string_view file_holding(uintptr_t address) {
  const LoadedObject* object = object_holding(address);
  return object == nullptr ? "" : object->path;
}

size_t readable_bytes_at(uintptr_t address) {
  const LoadedObject* object = object_holding(address);
  if (object == nullptr) return 0;
  for (const AddressRange& segment : object->readable) {
    if (segment.holds(address)) return segment.end - address;
  }
  return 0;
}

void* find_symbol(Role role, std::string_view name) {
  void* address = nullptr;
  for (const LoadedObject* object = newest; object != nullptr; object = object->older) {
    if (!object->loaded || object->role != role) continue;
    if (void* found = exported_address(*object, name)) address = found;
  }
  return address;
}

}  // namespace jitprobe::probe
