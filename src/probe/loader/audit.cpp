// The loader source's entry points (man rtld-audit).
//
// This library has a libc of its own, which the target's threads were not set up for. It uses only
// that libc's system-call wrappers and string functions: no malloc, stdio or locale.
#include <link.h>
#include <unistd.h>

#include "probe/common/sink.h"
#include "probe/loader/binding.h"
#include "probe/loader/compiler_process.h"
#include "probe/loader/cupti_standby.h"
#include "probe/loader/library_timing.h"
#include "probe/loader/objects.h"
#include "probe/loader/static_tls.h"

using namespace jitprobe;
using namespace jitprobe::probe;
using Role = LoadedObject::Role;

namespace {

bool loading_before_main = true;
Nanos process_start{};

// The loader presets a cookie to the link map, and for some objects never calls la_objopen.
constexpr uintptr_t own_cookie_bit = 1;

LoadedObject* object_of(uintptr_t cookie) {
  if ((cookie & own_cookie_bit) == 0) return nullptr;
  return reinterpret_cast<LoadedObject*>(cookie & ~own_cookie_bit);
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

unsigned la_version(unsigned version) {
  process_start = now();
  resume_after_restart(environ);
  // Even with nothing to record to, as in a daemon that outlived jitprobe, the auditor stays:
  // glibc has already sized static TLS for it, and that must be put right.
  start_recording(trace::Source::loader, environ);
  return std::min<unsigned>(version, LAV_CURRENT);
}

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned flag) {
  if (flag == LA_SER_ORIG) note_search(name);
  return const_cast<char*>(name);
}

unsigned la_objopen(link_map* map, Lmid_t space, uintptr_t* cookie) {
  LoadedObject* object = add_object(map, space == LM_ID_BASE && map->l_prev == nullptr);
  if (object == nullptr) return 0;
  *cookie = reinterpret_cast<uintptr_t>(object) | own_cookie_bit;
  note_object_for_cupti(*object);
  note_mapped(*object, !loading_before_main);
  if (loading_before_main && space == LM_ID_BASE) make_room_for_static_tls();
  return LA_FLG_BINDFROM | (defines_watched_calls(*object) ? LA_FLG_BINDTO : 0);
}

void la_activity(uintptr_t* cookie, unsigned flag) {
  if (flag != LA_ACT_CONSISTENT || object_of(*cookie) == nullptr) return;
  loading_before_main = false;
  note_batch_mapped();
}

void la_preinit(uintptr_t* /*cookie*/) { begin_if_compiler(process_start); }

unsigned la_objclose(uintptr_t* cookie) {
  if (LoadedObject* object = object_of(*cookie)) {
    if (object->role == Role::executable) end_if_compiler();
    note_unloaded(*object);
    object->loaded = false;
  }
  return 0;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* user_cookie,
                       uintptr_t* definer_cookie, unsigned* /*flags*/, const char* name) {
  const LoadedObject* definer = object_of(*definer_cookie);
  return definer == nullptr ? symbol->st_value
                            : bind(object_of(*user_cookie), *definer, name, symbol->st_value);
}

// NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
