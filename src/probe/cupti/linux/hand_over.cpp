#include "probe/cupti/hand_over.h"

#include <glob.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "cuda/variables/names.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

const LoadedObject* find_loaded_cupti() {
  refresh_objects();
  for (const LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
    if (object->loaded && object->role == Role::cupti) return object;
  }
  return nullptr;
}

// Appends each libcupti that pip or conda has put beside the interpreter `python`, one a line.
void append_python_copies(std::string_view python, Buffer& copies) {
  const std::string_view bin = first(python, python.rfind('/'));
  if (!base_name(python).starts_with("python") || base_name(bin) != "bin") return;
  for (const char* below : {"/../lib/python3*/site-packages/nvidia/*/lib", "/../lib",
                            "/../local/lib/python3*/dist-packages/nvidia/*/lib"}) {
    Buffer pattern;
    pattern.append(bin);
    pattern.append(below);
    pattern.append("/libcupti.so.[0-9][0-9]");
    glob_t found{};
    if (glob(pattern.c_str(), 0, nullptr, &found) != 0) continue;
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
      copies.append(path);
      copies.append("\n");
    }
    globfree(&found);
    if (!copies.view().empty()) return;
  }
}

// A client of CUPTI begins with one of these. Each takes at most four words.
constexpr std::array entry_points{"cuptiSubscribe",
                                  "cuptiSubscribe_v2",
                                  "cuptiActivityRegisterCallbacks",
                                  "cuptiActivityRegisterTimestampCallback",
                                  "cuptiActivitySetAttribute",
                                  "cuptiActivityEnable",
                                  "cuptiActivityEnableContext",
                                  "cuptiActivityEnableAndDump",
                                  "cuptiActivityFlushAll",
                                  "cuptiGetTimestamp",
                                  "cuptiProfilerInitialize",
                                  "cuptiPCSamplingEnable",
                                  "cuptiFinalize"};
using EntryPoint = int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
std::array<EntryPoint, entry_points.size()> real_entry_points{};
void (*let_go_of_cupti)() = nullptr;
pthread_once_t once = PTHREAD_ONCE_INIT;

template <size_t index>
int enter_cupti(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
  pthread_once(&once, let_go_of_cupti);
  return real_entry_points[index](a, b, c, d);
}

constexpr auto stand_ins = []<size_t... index>(std::index_sequence<index...>) {
  return std::array<EntryPoint, entry_points.size()>{&enter_cupti<index>...};
}
(std::make_index_sequence<entry_points.size()>());

}  // namespace

bool choose_cupti(Buffer& path, Buffer& problem) {
  if (const LoadedObject* own = find_loaded_cupti()) {
    problem.append("the program brings its own, ");
    problem.append(base_name(own->path));
    return false;
  }
  if (const std::string_view named = value_of(environ, variable::cupti_library);
      named.starts_with('/')) {
    path.append(named);
    return true;
  }
  // A virtual environment's interpreter is a link, so the name it was started by comes first.
  Buffer copies;
  append_python_copies(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), copies);
  if (copies.view().empty()) append_python_copies(program_invocation_name, copies);
  if (copies.view().empty()) append_python_copies(executable_path(), copies);
  std::string_view rest = copies.view();
  const std::string_view own = next_field(rest, '\n');
  if (!rest.empty()) {
    problem.append("its Python has several copies of libcupti, and may want any of them");
    return false;
  }
  path.append(own.empty() ? value_of(environ, variable::found_cupti) : own);
  if (path.view().empty()) problem.append("libcupti was not found");
  return !path.view().empty();
}

// The library's symbol table is changed, so that this needs no help from the loader source.
bool arrange_hand_over(void (*let_go)()) {
  let_go_of_cupti = let_go;
  const LoadedObject* library = find_loaded_cupti();
  if (library == nullptr) return false;
  for (size_t index = 0; index < entry_points.size(); ++index) {
    auto* symbol = const_cast<ElfW(Sym)*>(find_definition(*library, entry_points[index]));
    if (symbol == nullptr) continue;
    real_entry_points[index] = reinterpret_cast<EntryPoint>(library->base + symbol->st_value);
    // The table may share its page with code.
    if (!write_read_only(&symbol->st_value,
                         reinterpret_cast<uintptr_t>(stand_ins[index]) - library->base,
                         PROT_READ | PROT_EXEC))
      return false;
  }
  return true;
}

}  // namespace jitprobe::probe
