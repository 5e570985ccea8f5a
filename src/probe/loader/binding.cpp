#include "probe/loader/binding.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <utility>

#include "probe/loader/cache_access.h"
#include "probe/loader/python_imports.h"
#include "probe/loader/wrappers.h"

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

#if defined(__x86_64__)
constexpr std::array<uint32_t, 2> address_relocations{R_X86_64_GLOB_DAT, R_X86_64_64};
#else
constexpr std::array<uint32_t, 2> address_relocations{R_AARCH64_GLOB_DAT, R_AARCH64_ABS64};
#endif

// It spares a search through the relocations of every other library.
bool may_make_watched_calls(const LoadedObject& object, const char* strings) {
  if (object.role == Role::driver || object.is_python) return true;
  for (const ElfW(Dyn)* entry = object.map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    const std::string_view needed = strings + entry->d_un.d_val;
    if (needed.starts_with("libcuda.so") || needed.starts_with("libnv")) return true;
  }
  return false;
}

void overwrite(const LoadedObject& object, uintptr_t* slot, uintptr_t value) {
  const uintptr_t page_size = getauxval(AT_PAGESZ);
  const uintptr_t page = reinterpret_cast<uintptr_t>(slot) & -page_size;
  const bool is_read_only =
      page >= (object.relro_begin & -page_size) && page < (object.relro_end & -page_size);
  const auto protect = [&](int access) {
    return !is_read_only || mprotect(reinterpret_cast<void*>(page), page_size, access) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return;
  *slot = value;
  protect(PROT_READ);
}

void rebind(const LoadedObject& object) {
  const auto* strings = static_cast<const char*>(dynamic_table(object, DT_STRTAB));
  const auto* symbols = static_cast<const ElfW(Sym)*>(dynamic_table(object, DT_SYMTAB));
  if (strings == nullptr || symbols == nullptr || dynamic_entry(object, DT_TEXTREL) != nullptr ||
      !may_make_watched_calls(object, strings))
    return;
  for (const ElfW(Rela) & relocation : symbol_relocations(object)) {
    const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    if (std::ranges::count(address_relocations, ELF64_R_TYPE(relocation.r_info)) == 0 ||
        relocation.r_addend != 0 || symbol.st_shndx != SHN_UNDEF)
      continue;
    auto* slot = reinterpret_cast<uintptr_t*>(object.map->l_addr + relocation.r_offset);
    const LoadedObject* definer = object_holding(*slot);
    if (definer == nullptr) continue;
    const uintptr_t bound = bind(&object, *definer, strings + symbol.st_name, *slot);
    if (bound != *slot) overwrite(object, slot, bound);
  }
}

}  // namespace

bool defines_watched_calls(const LoadedObject& object) {
  return object.role == Role::driver || object.role == Role::compiler || object.role == Role::libc;
}

uintptr_t bind(const LoadedObject* user, const LoadedObject& definer, std::string_view symbol,
               uintptr_t function) {
  if (!defines_watched_calls(definer) || user == &definer) return function;
  if (definer.role != Role::libc) {
    // CUPTI's calls to the driver are not the target's.
    return user != nullptr && user->role == Role::cupti ? function
                                                        : wrap_if_watched(symbol, function);
  }
  if (user != nullptr && user->role == Role::driver) return wrap_cache_access(symbol, function);
  if (user != nullptr && user->is_python) return wrap_python_open(*user, symbol, function);
  return function;
}

void rebind_direct_calls() {
  for (LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
    if (std::exchange(object->awaits_rebinding, false) && object->loaded) rebind(*object);
  }
}

}  // namespace jitprobe::probe
