// The loader source's own list of the target's executable and libraries. The loader's list is
// guarded by a lock that a constructor may hold for minutes; this one can be read at any time.
#pragma once

#include <link.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "probe/common/process_view.h"

namespace jitprobe::probe {

struct LoadedObject {
  enum class Role : uint8_t { other, executable, loader, libc, driver, compiler, cupti };

  link_map* map;
  std::string_view path;
  Role role;
  uintptr_t begin;
  uintptr_t end;
  size_t tls_size;
  size_t tls_alignment;
  uintptr_t relro_begin;  // What the loader makes read-only after relocation.
  uintptr_t relro_end;
  bool dynamic_section_is_writable;
  bool is_vendor_library;
  bool is_python;
  bool awaits_rebinding;
  mutable std::atomic<uint32_t> symbol_count;  // 0 until it is needed.
  std::atomic<bool> loaded;
  LoadedObject* older;

  // Owned by library_timing.cpp. They outlive an unload, so that loading again needs no new memory.
  uintptr_t* init_list;
  size_t init_list_capacity;
  Callers requested_by;
};

// Null for an object that is no file (the vDSO), or when memory has run out.
// Like `allocate_forever`, it relies on the loader's lock.
LoadedObject* add_object(link_map* map, bool is_executable);

LoadedObject* newest_object();

const LoadedObject* object_holding(uintptr_t address);

void* allocate_forever(size_t size);

ElfW(Dyn) * dynamic_entry(const LoadedObject& object, ElfW(Sxword) tag);

// The table that a dynamic entry points at, or null.
const void* dynamic_table(const LoadedObject& object, ElfW(Sxword) tag);

// The relocations outside the PLT, without those that only add the load address.
std::span<const ElfW(Rela)> symbol_relocations(const LoadedObject& object);

const ElfW(Sym) * find_definition(const LoadedObject& object, std::string_view name);

// The exported function that holds `address`; empty if none does.
std::string_view function_holding(const LoadedObject& object, uintptr_t address);

}  // namespace jitprobe::probe
