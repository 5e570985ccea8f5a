#include "probe/loader/library_search.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "cuda/variables/names.h"
#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/common/system.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

// A program may try a library without end.
constexpr int most_failures_recorded = 256;

struct Search {
  SearchCause cause;
  std::string_view name;  // The loader keeps it until the search is over.
  unsigned flag = LA_SER_ORIG;
  bool is_recorded = false;
  std::array<std::string_view, 64> folders{};
  size_t folder_count = 0;
  std::array<char, 8192> letters{};  // Of the folders.
};
Search current_search;

Libc<::dlerror> libc_dlerror;

bool is_gpu_off(const LoadedObject* root) {
  // At the launch, the target's libc is not set up yet.
  const bool is_launch = root != nullptr && root->role == LoadedObject::Role::executable;
  char** environment = is_launch ? environ : target_environment();
  for (char** slot = environment; slot != nullptr && *slot != nullptr; ++slot) {
    if (variable::turns_gpu_off(*slot)) return true;
  }
  return false;
}

void record_search() {
  static std::atomic<int> recorded{0};
  Search& search = current_search;
  if (std::exchange(search.is_recorded, true) || !take_one(recorded, most_failures_recorded))
    return;
  const SearchCause& cause = search.cause;
  emit(trace::LibrarySearch{.time = cause.time,
                            .library = search.name,
                            .needed_by = cause.asker == nullptr ? "" : cause.asker->path,
                            .root = cause.root == nullptr ? "" : cause.root->path,
                            .folders = {search.folders.data(), search.folder_count},
                            .library_path = value_of(environ, variable::library_path),
                            .is_from_constructor = cause.is_from_constructor,
                            .is_gpu_off = is_gpu_off(cause.root)});
}

// The loader tries each folder's subfolders for this processor before the folder itself.
bool is_subfolder_for_processor(std::string_view subfolder, std::string_view folder) {
  return consume(subfolder, folder) && consume(subfolder, "/") &&
         is_listed(next_field(subfolder, '/'),
                   "glibc-hwcaps tls haswell xeon_phi avx512_1 x86_64 aarch64 atomics");
}

void add_folder(std::string_view folder) {
  auto& [cause, name, flag, is_recorded, folders, count, letters] = current_search;
  while (count != 0 && is_subfolder_for_processor(folders[count - 1], folder)) --count;
  const auto used = static_cast<size_t>(count == 0 ? 0 : folders[count - 1].end() - letters.data());
  // The last place is for the folder that is being tried.
  if (count == folders.size() || used + folder.size() > letters.size()) {
    count = 0;
    if (folder.size() <= letters.size()) add_folder(folder);
    return;
  }
  std::ranges::copy(folder, letters.begin() + used);
  folders[count++] = {letters.data() + used, folder.size()};
}

char* dlerror_wrapper() {
  constexpr size_t longest_message = 2000;
  static std::atomic<int> recorded{0};
  char* message = libc_dlerror.real()();
  if (message != nullptr && take_one(recorded, most_failures_recorded))
    emit(trace::FailedLoad{.time = os::now(),
                           .message = first(message, longest_message),
                           .is_gpu_off = is_gpu_off(nullptr)});
  return message;
}

}  // namespace

void begin_search(const char* name, const SearchCause& cause) {
  Search& search = current_search;
  search.cause = cause;
  search.name = name;
  search.flag = LA_SER_ORIG;
  search.is_recorded = false;
  search.folder_count = 0;
  if (contains(name, "/") && !contains(name, "$") && !File(name, O_PATH).is_open()) record_search();
}

void note_candidate(std::string_view path, unsigned flag) {
  current_search.flag = flag;
  if (flag == LA_SER_DEFAULT) {
    record_search();
  } else if (flag != LA_SER_CONFIG) {
    add_folder(contains(path, "/") ? first(path, std::max<size_t>(path.rfind('/'), 1)) : ".");
  }
}

void describe_search(trace::Span& span) {
  const Search& search = current_search;
  if (search.flag == LA_SER_ORIG) return;
  const LoadedObject* asker = search.cause.asker;
  span.search_path = trace::search_path::system;
  if ((search.flag != LA_SER_LIBPATH && search.flag != LA_SER_RUNPATH) || search.folder_count == 0)
    return;
  span.search_entry = search.folders[search.folder_count - 1];
  span.search_path = variable::library_path;
  // The loader has one flag for both, and uses RPATH only for a file without RUNPATH.
  if (search.flag == LA_SER_RUNPATH)
    span.search_path = asker != nullptr && dynamic_entry(*asker, DT_RUNPATH) != nullptr
                           ? trace::search_path::runpath
                           : trace::search_path::rpath;
}

void note_failed_load(const LoadedObject& root) {
  static std::atomic<int> recorded{0};
  if (take_one(recorded, most_failures_recorded))
    emit(trace::FailedLoad{.time = os::now(), .root = root.path, .is_gpu_off = is_gpu_off(&root)});
}

uintptr_t wrap_dlerror(uintptr_t function) { return libc_dlerror.wrap(function, dlerror_wrapper); }

}  // namespace jitprobe::probe
