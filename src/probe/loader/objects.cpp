#include "probe/loader/objects.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include <new>

#include "image/vendor.h"
#include "probe/common/process_view.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

std::atomic<LoadedObject*> newest{nullptr};

std::span<const ElfW(Phdr)> read_program_headers(const File& file, Buffer& storage) {
  ElfW(Ehdr) header{};
  if (!file.read_at(0, header)) return {};
  const size_t size = header.e_phnum * sizeof(ElfW(Phdr));
  char* room = storage.reserve(size);
  if (room == nullptr || file.read_at(header.e_phoff, room, size) != size) return {};
  return {reinterpret_cast<const ElfW(Phdr)*>(room), header.e_phnum};
}

void take_layout(LoadedObject& object, std::span<const ElfW(Phdr)> segments) {
  object.begin = UINTPTR_MAX;
  object.end = object.tls_size = object.tls_alignment = object.relro_begin = object.relro_end = 0;
  object.dynamic_section_is_writable = false;
  for (const ElfW(Phdr) & segment : segments) {
    const uintptr_t address = object.map->l_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD) {
      object.begin = std::min(object.begin, address);
      object.end = std::max(object.end, address + segment.p_memsz);
    } else if (segment.p_type == PT_TLS) {
      object.tls_size = segment.p_memsz;
      object.tls_alignment = segment.p_align;
    } else if (segment.p_type == PT_GNU_RELRO) {
      object.relro_begin = address;
      object.relro_end = address + segment.p_memsz;
    } else if (segment.p_type == PT_DYNAMIC) {
      object.dynamic_section_is_writable = (segment.p_flags & PF_W) != 0;
    }
  }
}

Role role_of_library(const LoadedObject& object) {
  const ElfW(Dyn)* soname = dynamic_entry(object, DT_SONAME);
  const auto* strings = static_cast<const char*>(dynamic_table(object, DT_STRTAB));
  const std::string_view name = soname != nullptr && strings != nullptr
                                    ? strings + soname->d_un.d_val
                                    : base_name(object.path);
  if (name.starts_with("ld-linux")) return Role::loader;
  if (name.starts_with("libc.so")) return Role::libc;
  if (name.starts_with("libcuda.so")) return Role::driver;
  if (name.starts_with("libcupti")) return Role::cupti;
  for (const char* compiler :
       {"libnvidia-ptxjitcompiler", "libnvrtc", "libnvJitLink", "libnvvm.so"}) {
    if (name.starts_with(compiler)) return Role::compiler;
  }
  return Role::other;
}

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

// The definition in the oldest object with this role.
void* find_symbol(Role role, std::string_view name) {
  void* address = nullptr;
  for (const LoadedObject* object = newest; object != nullptr; object = object->older) {
    if (!object->loaded || object->role != role) continue;
    if (const ElfW(Sym)* symbol = find_definition(*object, name)) {
      address = reinterpret_cast<void*>(object->map->l_addr + symbol->st_value);
    }
  }
  return address;
}

}  // namespace

LoadedObject* add_object(link_map* map, bool is_executable) {
  Buffer path;
  Buffer storage;
  std::span<const ElfW(Phdr)> segments;
  if (is_executable) {
    path.append(executable_path());
    segments = {reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
  } else {
    if (map->l_addr == getauxval(AT_SYSINFO_EHDR)) return nullptr;
    const File file(map->l_name, O_RDONLY);
    append_full_path(path, map->l_name, file);
    segments = read_program_headers(file, storage);
  }
  LoadedObject* object = find_or_make_object(path.view());
  if (object == nullptr) return nullptr;
  object->map = map;
  take_layout(*object, segments);
  object->role = is_executable ? Role::executable : role_of_library(*object);
  object->is_vendor_library = image::is_vendor_library(object->path);
  object->is_python = find_definition(*object, "PyImport_ImportModuleLevelObject") != nullptr;
  object->symbol_count = 0;
  object->loaded = true;
  return object;
}

LoadedObject* newest_object() { return newest; }

void* allocate_forever(size_t size) {
  static char* next = nullptr;
  static size_t left = 0;
  size = (size + 15) & ~size_t{15};
  if (size > left) {
    const size_t chunk = std::max(size, size_t{64} * 1024);
    void* pages = mmap(nullptr, chunk, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    next = static_cast<char*>(pages);
    left = chunk;
  }
  left -= size;
  next += size;
  return next - size;
}

const LoadedObject* object_holding(uintptr_t address) {
  for (const LoadedObject* object = newest; object != nullptr; object = object->older) {
    if (object->loaded && address >= object->begin && address < object->end) return object;
  }
  return nullptr;
}

uint64_t locate(uintptr_t address, Buffer& path) {
  const LoadedObject* object = object_holding(address);
  if (object == nullptr) return 0;
  path.append(object->path);
  return address - object->map->l_addr;
}

char** target_environment() {
  // An executable that names the variable holds the copy that libc uses too.
  for (const Role role : {Role::executable, Role::libc}) {
    for (const char* name : {"__environ", "environ"}) {
      if (void* variable = find_symbol(role, name)) return *static_cast<char***>(variable);
    }
  }
  return nullptr;
}

void* driver_symbol(const char* name) { return find_symbol(Role::driver, name); }

}  // namespace jitprobe::probe
