// The loader source's entry points (man rtld-audit).
//
// This library has a libc of its own, which the target's threads were not set up for. It uses only
// that libc's system-call wrappers and string functions: no malloc, stdio or locale.
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <utility>

#include "cuda/variables/names.h"
#include "os/clock.h"
#include "probe/common/debug_log.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/common/system.h"
#include "probe/loader/binding.h"
#include "probe/loader/compiler_process.h"
#include "probe/loader/libc/crashes.h"
#include "probe/loader/library_search.h"
#include "probe/loader/library_timing.h"
#include "probe/loader/restart.h"
#include "probe/loader/static_tls/early_calloc.h"
#include "probe/loader/static_tls/request.h"
#include "probe/loader/static_tls/static_tls.h"
#include "probe/loader/timed_calls.h"

using namespace jitprobe;
using namespace jitprobe::probe;

namespace {

bool loading_before_main = true;
Nanos process_start{};
std::string_view trial_answer;  // Not empty when jitprobe only tries whether this loader can audit.

// The version of rtld-audit in which an auditor also sees the calls that are bound at load time.
constexpr unsigned audit_interface = 2;

// The loader presets a cookie to the link map, and for some objects never calls la_objopen.
constexpr uintptr_t own_cookie_bit = 1;

LoadedObject* object_of(uintptr_t cookie) {
  if ((cookie & own_cookie_bit) == 0) return nullptr;
  return reinterpret_cast<LoadedObject*>(cookie & ~own_cookie_bit);
}

// When this library and its libc began to load, if the other auditor noted it; else now.
Nanos find_load_start() {
  const std::string_view digits = value_of(environ, variable::load_start);
  uint64_t time = 0;
  for (size_t index = digits.size(); index-- > 0;)
    time = time * 10 + static_cast<uint64_t>(digits[index] - '0');
  const bool is_noted =
      time != 0 && contains(value_of(environ, variable::audit), JITPROBE_TLS_MARGIN);
  return is_noted ? std::min(Nanos(time), process_start) : process_start;
}

// The link map does not show an object's segments, so they are read from its file.
std::span<const ElfW(Phdr)> read_segments(const char* path, Buffer& storage) {
  const File file(path, O_RDONLY);
  ElfW(Ehdr) header{};
  if (!file.read_at(0, header)) return {};
  const size_t size = header.e_phnum * sizeof(ElfW(Phdr));
  char* room = storage.reserve(size);
  if (room == nullptr || file.read_at(header.e_phoff, room, size) != size) return {};
  return {reinterpret_cast<const ElfW(Phdr)*>(room), header.e_phnum};
}

// Null for the vDSO, which is no file.
LoadedObject* add_mapped_object(const link_map& map, bool is_executable) {
  if (is_executable) {
    return add_object(
        "", map.l_addr,
        {reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)});
  }
  if (map.l_addr == getauxval(AT_SYSINFO_EHDR)) return nullptr;
  Buffer storage;
  return add_object(map.l_name, map.l_addr, read_segments(map.l_name, storage));
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)

unsigned la_version(unsigned version) {
  process_start = os::now();
  trial_answer = value_of(environ, variable::loader_trial);
  if (!trial_answer.empty()) return std::min(version, audit_interface);
  resume_after_restart(environ);
  // Even with nothing to record to, as in a daemon that outlived jitprobe, the auditor stays:
  // glibc has already sized static TLS for it, and that must be put right.
  start_recording(trace::Source::loader, environ);
  emit_own_work(find_load_start());
  if (!value_of(environ, variable::crash_stack).empty()) catch_crashes();
  // jitprobe has tried the machine's loader, but a program in a container brings another.
  if (version < audit_interface)
    step_aside(environ, "its loader has only the first version of rtld-audit");
  return std::min(version, audit_interface);
}

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  if (!trial_answer.empty()) return const_cast<char*>(name);
  if (flag == LA_SER_ORIG) {
    note_search(name, object_of(*cookie));
  } else {
    note_candidate(name, flag);
  }
  return const_cast<char*>(name);
}

unsigned la_objopen(link_map* map, Lmid_t space, uintptr_t* cookie) {
  if (!trial_answer.empty()) return LA_FLG_BINDFROM | LA_FLG_BINDTO;
  const Nanos told = os::now();
  LoadedObject* object = add_mapped_object(*map, space == LM_ID_BASE && map->l_prev == nullptr);
  if (object == nullptr) return 0;
  *cookie = reinterpret_cast<uintptr_t>(object) | own_cookie_bit;
  object->is_python = find_definition(*object, "PyImport_ImportModuleLevelObject") != nullptr;
  debug_log({"sees the loader map ", map->l_name[0] == '\0' ? "the executable" : map->l_name});
  note_mapped(*object, !loading_before_main, told);
  if (loading_before_main && space == LM_ID_BASE) make_room_for_static_tls();
  return LA_FLG_BINDFROM | (defines_watched_calls(*object) ? LA_FLG_BINDTO : 0);
}

void la_activity(uintptr_t* cookie, unsigned flag) {
  const LoadedObject* first_of_namespace = object_of(*cookie);
  if (flag != LA_ACT_CONSISTENT || first_of_namespace == nullptr) return;
  // An auditor that is named after this one has a namespace of its own, which is finished earlier.
  if (first_of_namespace->role == LoadedObject::Role::executable &&
      std::exchange(loading_before_main, false)) {
    end_early_calloc();
    restore_relocations();
  }
  note_batch_mapped();
}

void la_preinit(uintptr_t* /*cookie*/) {
  if (!trial_answer.empty()) _exit(1);
  rebind_direct_calls();
  begin_if_compiler(process_start);
}

unsigned la_objclose(uintptr_t* cookie) {
  if (LoadedObject* object = object_of(*cookie)) {
    if (object->role == LoadedObject::Role::executable) {
      end_if_compiler();
      write_timed_calls();
    }
    write_waiting_records();
    note_unloaded(*object);
    object->loaded = false;
  }
  return 0;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* user_cookie,
                       uintptr_t* definer_cookie, unsigned* flags, const char* name) {
  if (!trial_answer.empty() && (*flags & LA_SYMB_DLSYM) == 0)
    _exit(write(STDOUT_FILENO, trial_answer.data(), trial_answer.size()) < 0 ? 1 : 0);
  // Before the target's code has run, only the loader looks a symbol up by name.
  if (loading_before_main && (*flags & LA_SYMB_DLSYM) != 0 && std::string_view(name) == "calloc")
    return wrap_loaders_calloc(symbol->st_value);
  const LoadedObject* definer = object_of(*definer_cookie);
  return definer == nullptr ? symbol->st_value
                            : bind(object_of(*user_cookie), *definer, name, symbol->st_value);
}

// NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
