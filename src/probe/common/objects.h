// The probe's own list of the target's executable and libraries. The loader's list is guarded by a
// lock that a constructor may hold for minutes; this one can be read at any time.
#pragma once

#include <elf.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "probe/common/buffer.h"
#include "probe/common/process_view.h"

namespace jitprobe::probe {

// Who is behind the call in progress.
struct Callers {
  uintptr_t nearest = 0;  // An address in the first code outside the driver and the CUDA runtime.
  std::string_view api;   // This and the rest are as in trace::Span.
  std::string_view api_file;
  std::string_view asker;
};

struct AddressRange {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  bool holds(uintptr_t address) const { return address >= begin && address < end; }
};

struct LoadedObject {
  enum class Role : uint8_t { other, executable, loader, libc, driver, compiler, cupti, probe };

  uintptr_t base;      // What is added to the addresses in its file.
  Elf64_Dyn* dynamic;  // Null on Windows.
  std::string_view path;
  Role role;
  AddressRange extent;
  std::array<AddressRange, 6> readable;  // Its first segments. There may be gaps between them.
  AddressRange relro;                    // What the loader makes read-only after relocation.
  uintptr_t unwind_table;                // Its .eh_frame_hdr, or 0.
  size_t tls_size;
  size_t tls_alignment;
  bool dynamic_section_is_writable;
  bool is_vendor_library;
  mutable std::atomic<uint32_t> symbol_count;  // 0 until it is needed.
  std::atomic<bool> loaded;
  LoadedObject* older;

  // For the loader source. The list outlives an unload, so that loading again needs no new memory.
  bool is_python;
  bool awaits_rebinding;
  bool takes_static_tls;
  bool reaches_static_tls;  // Its own, or that of another object.
  uintptr_t* init_list;
  size_t init_list_capacity;
  Callers requested_by;

  // For the CUPTI source.
  uint32_t name_hash;
  uint64_t last_seen;
  std::atomic<bool> is_announced;
};

// The list's place for a file that is being added. Null when memory has run out. Like
// `allocate_forever`, it relies on the caller holding a lock.
LoadedObject* find_or_make_object(std::string_view path);

LoadedObject* newest_object();

const LoadedObject* object_holding(uintptr_t address);

// The path of the executable or library that holds `address`. Empty for an address in no file.
std::string_view file_holding(uintptr_t address);

// How many bytes from `address` on belong to a file's readable segment.
size_t readable_bytes_at(uintptr_t address);

// These two read the object's exports. They give null and nothing where there is none.
void* exported_address(const LoadedObject& object, std::string_view name);
std::string_view function_holding(const LoadedObject& object, uintptr_t address);

// The definition in the oldest object with this role; null if there is none.
void* find_symbol(LoadedObject::Role role, std::string_view name);

// A function of the libcuda in use, unwrapped.
inline void* driver_symbol(std::string_view name) {
  return find_symbol(LoadedObject::Role::driver, name);
}

inline std::string_view driver_path() {
  return file_holding(reinterpret_cast<uintptr_t>(driver_symbol("cuInit")));
}

// Whether the driver has the function, and it succeeded.
template <class... Arguments>
bool ask_driver(const char* name, Arguments... arguments) {
  const KeptErrno kept_errno;
  const auto function = reinterpret_cast<int (*)(Arguments...)>(driver_symbol(name));
  return function != nullptr && function(arguments...) == 0;
}

// `return_address` is that of the call, or 0.
Callers find_callers(uintptr_t return_address);

// The exported function through which the call in progress last entered the file `asker`.
std::string_view find_asker_function(std::string_view asker);

void* allocate_forever(size_t size);

}  // namespace jitprobe::probe
