#include "probe/loader/cupti_on_demand.h"

#include "image/selection.h"
#include "probe/common/calls.h"
#include "probe/common/process_view.h"
#include "probe/common/setting.h"
#include "probe/common/system.h"
#include "support/variables.h"

namespace jitprobe::probe {
namespace {

std::atomic<bool> init_was_wrapped{false};
std::atomic<bool> calls_bypass_loader{false};
std::atomic<const LoadedObject*> waiting_source{nullptr};

void* address_in(const LoadedObject& object, std::string_view name) {
  const ElfW(Sym)* symbol = find_definition(object, name);
  return symbol == nullptr ? nullptr
                           : reinterpret_cast<void*>(object.map->l_addr + symbol->st_value);
}

// With -fno-plt, or for a function whose address is taken, the loader binds without asking us.
bool binds_watched_call_directly(const LoadedObject& object) {
  const auto* strings = static_cast<const char*>(dynamic_table(object, DT_STRTAB));
  const auto* symbols = static_cast<const ElfW(Sym)*>(dynamic_table(object, DT_SYMTAB));
  if (strings == nullptr || symbols == nullptr) return false;
  bool needs_driver = false;
  for (const ElfW(Dyn)* entry = object.map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    needs_driver |= entry->d_tag == DT_NEEDED &&
                    std::string_view(strings + entry->d_un.d_val).starts_with("libcuda.so");
  }
  return needs_driver &&
         std::ranges::any_of(symbol_relocations(object), [&](const ElfW(Rela) & relocation) {
           const std::string_view name = strings + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
           return find_watched_call(name) != nullptr || name.starts_with("cuGetProcAddress");
         });
}

bool may_need_jit(std::string_view entries, image::Arch gpu, bool forced) {
  // A device link without a linked cubin has no entries, nor has an image that could not be read.
  bool has_ptx = entries.empty();
  while (!entries.empty()) {
    const auto entry = image::parse_entry(next_field(entries, ' '));
    if (!entry || !image::fits(*entry, gpu)) continue;
    if (entry->kind == image::CodeKind::cubin && !forced) return false;
    has_ptx |= entry->kind == image::CodeKind::ptx;
  }
  return has_ptx;
}

void wake() {
  if (const LoadedObject* source = waiting_source.exchange(nullptr)) {
    reinterpret_cast<void (*)()>(address_in(*source, "jitprobe_attach_cupti"))();
  }
}

}  // namespace

void note_wrapped_init() { init_was_wrapped = true; }

void note_object_for_cupti(const LoadedObject& object) {
  if (binds_watched_call_directly(object)) calls_bypass_loader = true;
  if (!init_was_wrapped || calls_bypass_loader || base_name(object.path) != JITPROBE_CUPTI_PROBE)
    return;
  auto* wait = static_cast<bool*>(address_in(object, "jitprobe_cupti_waits"));
  if (wait == nullptr || address_in(object, "jitprobe_attach_cupti") == nullptr) return;
  *wait = true;
  waiting_source = &object;
}

void wake_cupti_if_calls_bypass_loader() {
  if (calls_bypass_loader && !recorded_gpus().empty()) wake();
}

void wake_cupti_if_image_needs_jit(std::string_view entries) {
  if (waiting_source == nullptr) return;
  char** environment = target_environment();
  const bool forced = contains(value_of(environment, variable::force_ptx_jit), "1") ||
                      contains(value_of(environment, variable::force_jit), "1");
  if (std::ranges::any_of(recorded_gpus(),
                          [&](image::Arch gpu) { return may_need_jit(entries, gpu, forced); }))
    wake();
}

}  // namespace jitprobe::probe
