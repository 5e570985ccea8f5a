#include <fcntl.h>
#include <sys/mman.h>

#include "cuda/image/vendor.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

void take_layout(LoadedObject& object, std::span<const ElfW(Phdr)> segments) {
  object.extent = {UINTPTR_MAX, 0};
  object.readable = {};
  object.relro = {};
  object.dynamic = nullptr;
  object.unwind_table = 0;
  object.tls_size = object.tls_alignment = 0;
  size_t readable_count = 0;
  for (const ElfW(Phdr) & segment : segments) {
    const uintptr_t address = object.base + segment.p_vaddr;
    const AddressRange range{address, address + segment.p_memsz};
    if (segment.p_type == PT_LOAD) {
      object.extent = {std::min(object.extent.begin, range.begin),
                       std::max(object.extent.end, range.end)};
      if ((segment.p_flags & PF_R) != 0 && readable_count < object.readable.size())
        object.readable[readable_count++] = range;
    } else if (segment.p_type == PT_TLS) {
      object.tls_size = segment.p_memsz;
      object.tls_alignment = segment.p_align;
    } else if (segment.p_type == PT_GNU_RELRO) {
      object.relro = range;
    } else if (segment.p_type == PT_GNU_EH_FRAME) {
      object.unwind_table = address;
    } else if (segment.p_type == PT_DYNAMIC) {
      object.dynamic = reinterpret_cast<ElfW(Dyn)*>(address);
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
  if (name.starts_with("libjitprobe_")) return Role::probe;
  for (const char* compiler :
       {"libnvidia-ptxjitcompiler", "libnvrtc", "libnvJitLink", "libnvvm.so"}) {
    if (name.starts_with(compiler)) return Role::compiler;
  }
  return Role::other;
}

}  // namespace

LoadedObject* add_object(const char* name, uintptr_t base, std::span<const ElfW(Phdr)> segments) {
  const bool is_executable = name[0] == '\0';
  Buffer path;
  if (is_executable) {
    path.append(executable_path());
  } else {
    append_full_path(path, name, File(name, O_PATH));
  }
  LoadedObject* object = find_or_make_object(path.view());
  if (object == nullptr) return nullptr;
  object->base = base;
  take_layout(*object, segments);
  object->role = is_executable ? Role::executable : role_of_library(*object);
  object->is_vendor_library = image::is_vendor_library(object->path);
  object->symbol_count = 0;
  object->loaded = true;
  return object;
}

bool write_relocated(const LoadedObject& object, uintptr_t* place, uintptr_t value) {
  const AddressRange read_only{page_of(object.relro.begin), page_of(object.relro.end)};
  if (read_only.holds(reinterpret_cast<uintptr_t>(place)))
    return write_read_only(place, value, PROT_READ);
  *place = value;
  return true;
}

void* exported_address(const LoadedObject& object, std::string_view name) {
  const ElfW(Sym)* symbol = find_definition(object, name);
  return symbol == nullptr ? nullptr : reinterpret_cast<void*>(object.base + symbol->st_value);
}

}  // namespace jitprobe::probe
