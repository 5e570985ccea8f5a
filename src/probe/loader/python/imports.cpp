#include "probe/loader/python/imports.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>

#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/common/stack.h"
#include "probe/common/symbols.h"
#include "probe/common/system.h"
#include "probe/loader/libc/retries.h"
#include "probe/loader/libc/written_files.h"
#include "probe/loader/libc_function.h"
#include "support/python_package.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;

constexpr Nanos short_gap = 20ms;
constexpr auto module_suffixes =
    std::to_array<std::string_view>({".pyc", ".zip", ".egg", ".whl", ".pyz"});
constexpr uintptr_t no_body = UINTPTR_MAX;

struct Package {
  std::array<char, 64> letters{};
  bool is_installed = false;
  std::string_view name() const { return letters.data(); }
};

// A module that was opened, and the place on the stack of the body that imported it.
struct OpenedModule {
  uintptr_t importer;
  Package package;
  std::array<char, 128> name;  // "torch.cuda"
};

Libc<::open> libc_open;
// Every import statement passes through these functions of CPython. Compilers often split the first
// one, and the part that makes the call then has no symbol.
constexpr std::array import_function_names{"PyImport_ImportModuleLevelObject",
                                           "PyObject_CallMethodObjArgs",
                                           "_PyObject_CallMethodIdObjArgs"};
std::array<AddressRange, import_function_names.size()> import_functions;
AddressRange eval_function;

// Only the main thread touches these.
std::array<OpenedModule, 128> modules{};
size_t depth = 0;
Package last_opened;
uint32_t last_stem = 0;  // Its hash.
Package unrecorded_package;
Nanos unrecorded_start{};
Nanos last_event{};

AddressRange range_of(const LoadedObject& object, std::string_view name) {
  const ElfW(Sym)* symbol = find_definition(object, name);
  if (symbol == nullptr) return {};
  return {object.base + symbol->st_value, object.base + symbol->st_value + symbol->st_size};
}

std::string_view stem_of(std::string_view path) {
  path = base_name(path);
  return next_field(path, '.');
}

// Where on the stack the innermost module that is being imported runs its body.
uintptr_t find_running_body() {
  uintptr_t candidate = no_body;
  uintptr_t body = no_body;
  walk_stack([&](const Frame& frame) {
    // importlib.import_module passes through no import function. But only the main program has no
    // other body further out.
    if (eval_function.holds(frame.address)) body = std::exchange(candidate, frame.stack);
    for (const AddressRange& function : import_functions) {
      if (function.holds(frame.address)) body = candidate;
    }
    return body == no_body;
  });
  return body;
}

// Forgets the modules that have ended, and returns the package of the innermost that has not.
const Package* running_package(uintptr_t body) {
  while (depth > 0 && modules[depth - 1].importer <= body) --depth;
  return depth == 0 ? nullptr : &modules[depth - 1].package;
}

// The standard library counts toward its importer, as do the modules of a package that is not
// installed, whose top folder a path does not show.
Package package_of(std::string_view path, const Package* importer) {
  std::string_view name = python_package_of(path);
  Package package{.is_installed = !name.empty()};
  if (name.empty()) {
    if (contains(path, "/lib/python3") || contains(path, "/lib64/python3"))
      return importer == nullptr ? package : *importer;
    if (importer != nullptr && !importer->is_installed && !importer->name().empty())
      return *importer;
    name = stem_of(path);
    // Under PYTHONPYCACHEPREFIX there is no __pycache__.
    std::string_view folder = first(path, path.rfind('/'));
    if (base_name(folder) == "__pycache__") folder = first(folder, folder.rfind('/'));
    if (name == "__init__") name = base_name(folder);
  }
  std::ranges::copy(first(name, package.letters.size() - 1), package.letters.begin());
  return package;
}

// Of a package that is not installed, only the package is known.
void name_module(OpenedModule& module, std::string_view path) {
  module.name = {};
  const std::string_view package = python_package_of(path);
  std::string_view rest = package.empty()
                              ? module.package.name()
                              : after(path, static_cast<size_t>(package.data() - path.data()));
  for (size_t size = 0; !rest.empty();) {
    const std::string_view part = stem_of(next_field(rest, '/'));
    if (part == "__pycache__" || part == "__init__" || size + part.size() + 2 > module.name.size())
      continue;
    if (size != 0) module.name[size++] = '.';
    std::ranges::copy(part, module.name.begin() + size);
    size += part.size();
  }
}

void record_up_to_last_event() {
  if (last_event > unrecorded_start)
    emit(trace::Import{
        .time = unrecorded_start, .end = last_event, .package = unrecorded_package.name()});
  unrecorded_start = last_event;
}

// `package` was being imported since the last event; if it is null, nothing was.
void advance(const Package* package) {
  if (package == nullptr || package->name() != unrecorded_package.name()) record_up_to_last_event();
  last_event = os::now();
  if (package == nullptr) {
    unrecorded_start = last_event;
    return;
  }
  unrecorded_package = *package;
  if (last_event - unrecorded_start >= short_gap) record_up_to_last_event();
}

void note_module(std::string_view path) {
  const uintptr_t body = find_running_body();
  const Package* running = running_package(body);
  advance(running == nullptr && os::now() - last_event < short_gap ? &last_opened : running);
  last_opened = package_of(path, running);
  last_stem = hash_of(stem_of(path));
  if (depth == modules.size()) return;
  modules[depth] = {body, last_opened};
  name_module(modules[depth++], path);
}

// Where the .pyc is missing, the source is opened next.
bool is_source_of_last_module(std::string_view path) { return hash_of(stem_of(path)) == last_stem; }

bool is_main_thread() { return thread_id() == getpid(); }

int open_wrapper(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const unsigned mode = va_arg(rest, unsigned);
  va_end(rest);
  const std::string_view name = path == nullptr ? "" : path;
  const std::string_view suffix = after(name, name.rfind('.'));
  if (std::ranges::count(module_suffixes, suffix) != 0 && is_main_thread()) note_module(name);
  // A script that runpy is about to run must not pass for the body of the last module.
  if (suffix == ".py" && is_main_thread() && depth != 0 && !is_source_of_last_module(name))
    running_package(find_running_body());
  const int result = libc_open.real()(path, flags, mode);
  note_path_tried(path, result);
  note_opened(path, flags, result);
  return result;
}

}  // namespace

uintptr_t wrap_python_open(const LoadedObject& python, uintptr_t function) {
  std::ranges::transform(import_function_names, import_functions.begin(),
                         [&python](const char* name) { return range_of(python, name); });
  eval_function = range_of(python, "PyEval_EvalCode");
  return libc_open.wrap(function, open_wrapper);
}

std::string_view module_being_imported() {
  if (!is_main_thread() || last_event == Nanos{}) return {};
  const Package* running = running_package(find_running_body());
  advance(running);
  record_up_to_last_event();
  return running == nullptr ? std::string_view() : modules[depth - 1].name.data();
}

}  // namespace jitprobe::probe
