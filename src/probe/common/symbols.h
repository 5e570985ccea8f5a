// The dynamic sections and symbol tables of loaded ELF objects. Linux only.
#pragma once

#include <link.h>

#include "probe/common/objects.h"

namespace jitprobe::probe {

// `name` is the loader's for it, and empty for the executable. Null when memory has run out.
// Like `allocate_forever`, it relies on the caller holding a lock of the loader's.
LoadedObject* add_object(const char* name, uintptr_t base, std::span<const ElfW(Phdr)> segments);

ElfW(Dyn) * dynamic_entry(const LoadedObject& object, ElfW(Sxword) tag);

// The table that a dynamic entry points at, or null.
const void* dynamic_table(const LoadedObject& object, ElfW(Sxword) tag);

// The relocations outside the PLT, without those that only add the load address.
std::span<const ElfW(Rela)> symbol_relocations(const LoadedObject& object);

std::span<const ElfW(Rela)> plt_relocations(const LoadedObject& object);

std::span<const ElfW(Sym)> symbols_of(const LoadedObject& object);

// A part of `symbols_of` that has all that are undefined.
std::span<const ElfW(Sym)> imported_symbols(const LoadedObject& object);

const ElfW(Sym) * find_definition(const LoadedObject& object, std::string_view name);

// Writes to the data of an object that the loader has relocated, and may have made read-only.
bool write_relocated(const LoadedObject& object, uintptr_t* place, uintptr_t value);

}  // namespace jitprobe::probe
