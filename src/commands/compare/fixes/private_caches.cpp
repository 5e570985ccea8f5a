#include "commands/compare/fixes/private_caches.h"

#include "cuda/frameworks/lookup.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "os/file_status.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::commands::compare {
namespace {

// By the path below the folder.
using FileSizes = std::map<std::string, uint64_t>;

FileSizes list_files(const std::string& folder) {
  FileSizes files;
  for (std::vector<std::string> left{folder}; !left.empty();) {
    const std::string path = std::move(left.back());
    left.pop_back();
    const auto status = os::status_of(path.c_str());
    if (status && status->is_regular) files[path.substr(folder.size())] = status->size;
    if (!status || !status->is_folder) continue;
    for (const os::FolderEntry& entry : os::list_folder(path)) {
      if (!entry.is_link) left.push_back(entry.path);
    }
  }
  return files;
}

bool can_be_filled(std::string folder) {
  if (contains(folder, "://")) return true;
  for (folder = os::absolute_path(folder); !os::status_of(folder.c_str());) {
    if (std::exchange(folder, folder_of(folder)) == folder) return false;
  }
  return os::is_folder(folder) && os::access_error(folder.c_str(), os::Access::add_to_folder) == 0;
}

}  // namespace

PrivateCaches::PrivateCaches(std::string root, const launch::LaunchPlan& plan)
    : root_(std::move(root)), is_for_container_(plan.container.has_value()) {
  const os::Environment& users = plan.environment;
  const std::vector<std::string_view> variables = users.views();
  const cache::Location drivers = cache::find_location(variables);
  caches_.push_back({variable::cache_path, "cuda", drivers.folder, "",
                     !is_for_container_ && drivers.problem.empty()});
  for (const Framework& framework : frameworks()) {
    const Framework::Cache& cache = framework.cache;
    const bool is_chosen = !users.get(cache.variable).value_or("").empty();
    // A folder would turn on a cache that is off. Files beside the source are the program's own.
    if (cache.variable.empty() || redirects(cache.variable) ||
        (!is_chosen && (cache.default_folder.empty() || !cache.beside_source.empty())))
      continue;
    std::string folder = cache_folder_of(cache, variables);
    std::string_view below = folder;
    const bool is_temporary = !is_chosen && cache.default_folder.front() != '~' &&
                              (consume(below, "$TMPDIR") || consume(below, "/tmp"));
    if (is_temporary) {
      const bool has_user = below.ends_with("$USER");
      folder = format("{}{}{}", users.get("TMPDIR").value_or("/tmp"), first(below, below.find('$')),
                      has_user ? users.get("USER").value_or("root") : "");
    }
    caches_.push_back({cache.variable, cache.short_name, folder, cache.below_variable,
                       !is_for_container_ && !is_temporary && can_be_filled(folder)});
  }
}

bool PrivateCaches::redirects(std::string_view variable) const {
  return std::ranges::count(caches_, variable, &Cache::variable) != 0;
}

std::string PrivateCaches::folder_for(std::string_view variable) const {
  std::string folder = format("{}/{}", root_, variable);
  os::make_folder(folder);
  return folder;
}

std::string PrivateCaches::redirect(os::Environment& environment) const {
  for (const Cache& cache : caches_)
    environment.set(cache.variable, os::native_path(folder_for(cache.variable)));
  return folder_for(variable::cache_path);
}

void PrivateCaches::clear() const { os::remove_folder(root_); }

size_t PrivateCaches::count_files() const { return list_files(root_).size(); }

std::string PrivateCaches::contents_of(const Cache& cache) const {
  return format("{}/{}{}", root_, cache.variable, cache.below_variable);
}

// Caches name their files by a hash of what was compiled.
bool PrivateCaches::are_like_users(const FileFinder& find) const {
  uint64_t all = 0;
  FileSizes counterparts;
  for (const Cache& cache : caches_) {
    for (const auto& [path, size] : list_files(contents_of(cache))) {
      all += size;
      if (!cache.users_folder.empty()) counterparts[cache.users_folder + path] = size;
    }
  }
  uint64_t shared = 0;
  for (const std::string& path : find(transformed(counterparts, &FileSizes::value_type::first)))
    shared += counterparts[path];
  return shared * 2 >= all;
}

analysis::Fix PrivateCaches::advise_keeping() const {
  analysis::Fix fix{.risk =
                        "they grow, and whoever can write to them can change the code that runs."};
  std::vector<std::string> folders;
  for (const Cache& cache : caches_) {
    // The driver writes an index even where it keeps nothing.
    FileSizes files = list_files(contents_of(cache));
    files.erase("/index");
    if (files.empty()) continue;
    if (cache.lasts) folders.push_back(cache.users_folder);
    if (!cache.lasts && on_windows) fix.commands = analysis::advise_other_cache().commands;
    if (!cache.lasts && !on_windows)
      analysis::add_lasting_folder(fix, cache.variable, cache.short_name);
  }
  fix.advice = "let one start fill the caches, and bring them to a new machine or container.";
  if (!folders.empty()) fix.advice += format(" Keep {}.", listed(folders));
  if (is_for_container_) {
    fix.advice = "keep the caches on volumes, which the first container then fills:";
  } else if (!fix.commands.empty()) {
    fix.advice += " For those that are temporary or cannot be written, name folders that last:";
  }
  return fix;
}

}  // namespace jitprobe::commands::compare
