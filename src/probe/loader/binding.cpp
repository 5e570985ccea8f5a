#include "probe/loader/binding.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <utility>

#include "probe/common/symbols.h"
#include "probe/common/watched_calls.h"
#include "probe/loader/libc/cache_access.h"
#include "probe/loader/libc/child_endings.h"
#include "probe/loader/libc/crashes.h"
#include "probe/loader/libc/error_output.h"
#include "probe/loader/libc/retries.h"
#include "probe/loader/libc/shared_memory.h"
#include "probe/loader/libc/written_files.h"
#include "probe/loader/libc_function.h"
#include "probe/loader/library_search.h"
#include "probe/loader/python/errors.h"
#include "probe/loader/python/imports.h"
#include "probe/loader/setup_calls.h"
#include "probe/loader/wrappers.h"

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

#if defined(__x86_64__)
constexpr std::array<uint32_t, 2> address_relocations{R_X86_64_GLOB_DAT, R_X86_64_64};
#else
constexpr std::array<uint32_t, 2> address_relocations{R_AARCH64_GLOB_DAT, R_AARCH64_ABS64};
#endif

Libc<::dladdr> libc_dladdr;
Libc<::dladdr1> libc_dladdr1;

const void* behind_wrapper(const void* address) {
  return reinterpret_cast<const void*>(
      unwrap_setup_call(unwrap(reinterpret_cast<uintptr_t>(address))));
}

// Programs find a library's folder from the address of one of its functions.
int dladdr_wrapper(const void* address, Dl_info* info) {
  return libc_dladdr.real()(behind_wrapper(address), info);
}

int dladdr1_wrapper(const void* address, Dl_info* info, void** extra, int flags) {
  return libc_dladdr1.real()(behind_wrapper(address), info, extra, flags);
}

// It spares a search through the relocations of every other library.
bool may_make_watched_calls(const LoadedObject& object, const char* strings) {
  if (object.role == Role::driver || object.role == Role::executable || object.is_python)
    return true;
  return std::ranges::any_of(imported_symbols(object), [strings](const ElfW(Sym) & symbol) {
    const char* name = strings + symbol.st_name;
    const auto begins = [name](std::string_view prefix) {
      return std::strncmp(name, prefix.data(), prefix.size()) == 0;
    };
    return symbol.st_shndx == SHN_UNDEF &&
           (begins("dladdr") || is_listed(name, "connect dlerror") ||
            ((begins("cu") || begins("nccl") || begins("createInfer")) && is_setup_call(name)) ||
            ((begins("cu") || begins("nv") || begins("__nv")) &&
             find_watched_call(name).call != nullptr));
  });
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
    auto* slot = reinterpret_cast<uintptr_t*>(object.base + relocation.r_offset);
    const LoadedObject* definer = object_holding(*slot);
    if (definer == nullptr) continue;
    const uintptr_t bound = bind(&object, *definer, strings + symbol.st_name, *slot);
    if (bound != *slot) write_relocated(object, slot, bound);
  }
}

}  // namespace

bool defines_watched_calls(const LoadedObject& object) {
  return object.role == Role::driver || object.role == Role::compiler ||
         object.role == Role::libc || may_define_setup_calls(object);
}

uintptr_t bind(const LoadedObject* user, const LoadedObject& definer, std::string_view symbol,
               uintptr_t function) {
  if (!defines_watched_calls(definer) || user == &definer) return function;
  // What one of NVIDIA's libraries sets up in another is a part of its own call.
  if (may_define_setup_calls(definer))
    return user != nullptr && user->is_vendor_library ? function
                                                      : wrap_setup_call(symbol, function);
  if (definer.role != Role::libc) {
    // CUPTI's calls to the driver are not the target's. Those of a libcuda are, but it is a shim
    // then, as under WSL2, and they were recorded on their way into it.
    const bool is_passed_over =
        user != nullptr &&
        (user->role == Role::cupti || (user->role == Role::driver && definer.role == Role::driver));
    return is_passed_over ? function : wrap_if_watched(symbol, function);
  }
  if (symbol == "dladdr") return libc_dladdr.wrap(function, dladdr_wrapper);
  if (symbol == "dladdr1") return libc_dladdr1.wrap(function, dladdr1_wrapper);
  if (user != nullptr && user->role == Role::driver) return wrap_cache_access(symbol, function);
  if (symbol.starts_with("wait")) return wrap_wait(symbol, function);
  if (user == nullptr || user->role == Role::probe) return function;
  if (user->is_python && symbol == "write") return wrap_python_write(function);
  // Programs write whole files with putc. On stderr, it is how std::endl gets there.
  if (symbol == "putc" && !base_name(user->path).starts_with("libstdc++")) return function;
  // That of libquadmath, which comes with NumPy, only prints a number.
  if (symbol.starts_with("register_printf_") && !base_name(user->path).starts_with("libquadmath"))
    note_custom_conversions();
  if (symbol == "dlerror") return wrap_dlerror(function);
  function =
      wrap_printing_call(definer, symbol, wrap_abort(symbol, wrap_sizing_call(symbol, function)));
  if (user->is_vendor_library) return function;
  if (user->is_python && symbol == "open64") return wrap_python_open(*user, function);
  return wrap_writing_call(symbol, wrap_retried_call(symbol, function));
}

void rebind_direct_calls() {
  for (LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
    if (std::exchange(object->awaits_rebinding, false) && object->loaded) rebind(*object);
  }
}

}  // namespace jitprobe::probe
