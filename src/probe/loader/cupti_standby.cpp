#include "probe/loader/cupti_standby.h"

#include "support/views.h"

namespace jitprobe::probe {
namespace {

std::atomic<bool> init_was_wrapped{false};

}  // namespace

void note_wrapped_init() { init_was_wrapped = true; }

void note_object_for_cupti(const LoadedObject& object) {
  if (!init_was_wrapped || base_name(object.path) != JITPROBE_CUPTI_PROBE) return;
  if (const ElfW(Sym)* flag = find_definition(object, "jitprobe_cupti_stays_out"))
    *reinterpret_cast<bool*>(object.map->l_addr + flag->st_value) = true;
}

}  // namespace jitprobe::probe
