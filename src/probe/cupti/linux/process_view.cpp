#include "probe/common/process_view.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>

#include "probe/common/objects.h"
#include "probe/common/symbols.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

// The number of loads and unloads when the list was last made.
uint64_t known_changes = 0;

int note_object(dl_phdr_info* info, size_t /*size*/, void* /*data*/) {
  if (info->dlpi_addr == getauxval(AT_SYSINFO_EHDR)) return 0;
  const std::span segments(info->dlpi_phdr, info->dlpi_phnum);
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == segments.end()) return 0;
  LoadedObject* object = newest_object();
  while (object != nullptr &&
         !(object->loaded && object->base == info->dlpi_addr &&
           reinterpret_cast<uintptr_t>(object->dynamic) == object->base + dynamic->p_vaddr &&
           object->name_hash == hash_of(info->dlpi_name))) {
    object = object->older;
  }
  if (object == nullptr) object = add_object(info->dlpi_name, info->dlpi_addr, segments);
  if (object == nullptr) return 0;
  object->name_hash = hash_of(info->dlpi_name);
  object->last_seen = known_changes;
  return 0;
}

}  // namespace

void refresh_objects() {
  // All of it happens within the outer call, whose lock keeps other threads and the loader out.
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* /*data*/) {
        if (info->dlpi_adds + info->dlpi_subs == known_changes) return 1;
        known_changes = info->dlpi_adds + info->dlpi_subs;
        dl_iterate_phdr(note_object, nullptr);
        for (LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
          if (object->last_seen != known_changes) object->loaded = false;
        }
        return 1;
      },
      nullptr);
}

char** target_environment() { return environ; }

int* target_errno() { return &errno; }

}  // namespace jitprobe::probe
