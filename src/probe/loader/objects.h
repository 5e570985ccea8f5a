// The loader source's own list of the target's executable and libraries. The loader's list is
// guarded by a lock that a constructor may hold for minutes; this one can be read at any time.
#pragma once

#include <link.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

namespace jitprobe::probe {

struct LoadedObject {
  enum class Role : uint8_t { other, executable, libc, driver, compiler, cupti };

  link_map* map;
  std::string_view path;
  Role role;
  uintptr_t begin;
  uintptr_t end;
  size_t tls_size;
  size_t tls_alignment;
  bool dynamic_section_is_writable;
  std::atomic<bool> loaded;
  LoadedObject* older;

  // Owned by library_timing.cpp. They outlive an unload, so that loading again needs no new memory.
  uintptr_t* init_list;
  size_t init_list_capacity;
};

// Null for an object that is no file (the vDSO), or when memory has run out.
// Like `allocate_forever`, it relies on the loader's lock.
LoadedObject* add_object(link_map* map, bool is_executable);

LoadedObject* newest_object();

void* allocate_forever(size_t size);

ElfW(Dyn) * dynamic_entry(const LoadedObject& object, ElfW(Sxword) tag);

// The table that a dynamic entry points at, or null.
const void* dynamic_table(const LoadedObject& object, ElfW(Sxword) tag);

// The relocations outside the PLT, without those that only add the load address.
std::span<const ElfW(Rela)> symbol_relocations(const LoadedObject& object);

const ElfW(Sym) * find_definition(const LoadedObject& object, std::string_view name);

}  // namespace jitprobe::probe
