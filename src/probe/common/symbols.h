// Reads the dynamic sections and symbol tables of loaded objects.
#pragma once

#include "probe/common/objects.h"

namespace jitprobe::probe {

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

// The exported function that holds `address`; empty if none does.
std::string_view function_holding(const LoadedObject& object, uintptr_t address);

}  // namespace jitprobe::probe
