// A report advises copying these folders into images, so a folder in doubt is left out.
#include <map>

#include "cuda/frameworks/compilers.h"
#include "cuda/frameworks/lookup.h"
#include "cuda/variables/names.h"
#include "os/environment.h"
#include "os/file_system.h"
#include "record/collect/caches/cache_roots.h"
#include "record/collect/caches/products.h"
#include "record/collect/collect.h"
#include "record/collect/run_files.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

using Paths = std::set<std::string>;

// The words of a line for a shell count too.
bool is_build_command(const trace::Header& header) {
  const std::string line = join({header.command.begin(), header.command.end()}, " ");
  return std::ranges::any_of(split(line, ' '), [](std::string_view word) {
    const std::string_view name = base_name(word);
    return is_compiler(name) || is_build_tool(name) ||
           is_listed(name, "meson scons pip pip3 setup.py conda-build rustc");
  });
}

Paths find_shared_folders(const trace::Trace& trace) {
  Paths folders{os::absolute_path(".")};
  for (const std::string_view name : {variable::home, variable::user_caches, {"TMPDIR"}}) {
    folders.insert(os::environment_value(name));
    for (const auto* process : trace.all<trace::SampledProcess>())
      folders.emplace(find_value(process->variables, name).value_or(""));
    for (const auto* setting : trace.all<trace::Setting>())
      folders.emplace(find_value(setting->variables, name).value_or(""));
  }
  // The program's own folder is no cache, wherever it was started from.
  for (const std::string_view file : sampled_sources(trace)) {
    const auto status =
        is_users_source(file) ? os::status_of(std::string(file).c_str()) : std::nullopt;
    if (status && !is_from_run(*status, trace.header)) folders.insert(folder_of(file));
  }
  Paths real;
  for (const std::string& folder : folders) {
    if (folder.starts_with('/')) real.insert(os::real_path(folder));
  }
  return real;
}

Paths find_known_caches(const trace::Trace& trace) {
  Paths folders;
  const auto add = [&folders](std::string_view path) {
    if (path.starts_with('/')) folders.insert(os::real_path(std::string(path)));
  };
  for (const auto* cache : trace.all<trace::FrameworkCache>()) {
    if (std::ranges::count(frameworks(), cache->framework, &Framework::name) != 0) add(cache->path);
  }
  for (const auto* setting : trace.all<trace::Setting>()) add(setting->cache);
  return folders;
}

std::vector<os::FolderEntry> entries_or_none(const std::string& folder) {
  try {
    return os::list_folder(folder);
  } catch (const Error&) {
    return {};
  }
}

// The files that the run wrote and that are still there, by their real paths.
Paths find_kept_files(const trace::Header& header, const WrittenFiles& written) {
  Paths files;
  const auto add = [&](const std::string& path) {
    const auto status = os::status_of(path.c_str());
    if (status && status->is_regular && status->size != 0 && is_from_run(*status, header))
      files.insert(os::real_path(path));
    return status && status->is_folder;
  };
  for (const std::string& path : Paths(written.begin(), written.end())) {
    if (!path.starts_with('/') || !add(path)) continue;
    // A cache may fill an entry's folder under another name, and then rename it.
    for (const os::FolderEntry& entry : entries_or_none(path)) add(entry.path);
  }
  return files;
}

// Nothing if the folder holds what no cache does, or more than can be looked through.
std::optional<uint64_t> size_of_cache(const std::string& root) {
  constexpr size_t most_entries = 200'000;
  uint64_t bytes = 0;
  size_t seen = 0;
  for (std::vector<std::string> folders{root}; !folders.empty();) {
    const std::vector<os::FolderEntry> entries = entries_or_none(folders.back());
    folders.pop_back();
    for (const os::FolderEntry& entry : entries) {
      if (is_foreign_to_caches(base_name(entry.path)) || ++seen > most_entries) return std::nullopt;
      const auto status = entry.is_link ? std::nullopt : os::status_of(entry.path.c_str());
      if (status && status->is_folder) folders.push_back(entry.path);
      if (status && status->is_regular) bytes += status->size;
    }
  }
  return bytes;
}

// A program may also export code as its result. A cache is told from that by its names, or in that
// the run loaded the product.
Paths find_roots(const trace::Trace& trace, const Paths& files) {
  const CacheRoots roots(find_shared_folders(trace));
  std::set<std::string_view> loaded;
  for (const trace::Span* span : trace.all<trace::Span>()) {
    const bool is_load =
        span->kind == trace::SpanKind::module_load || span->kind == trace::SpanKind::library_map;
    if (is_load && !is_installed_code(span->file)) loaded.insert(span->file);
  }
  Paths found;
  for (const std::string& file : files) {
    const std::string root = roots.root_of(folder_of(file));
    if (root.empty() || found.contains(root)) continue;
    const bool is_entry = roots.is_named_like_cache(root) || loaded.contains(file) ||
                          std::ranges::any_of(split(after(file, root.size()), '/'), has_hash);
    if (is_entry && !contains(file, "/CMakeFiles/") && is_compile_product(file)) found.insert(root);
  }
  return found;
}

bool lies_in_one_of(const std::string& path, const Paths& folders) {
  return std::ranges::any_of(folders, [&path](const auto& each) { return lies_in(path, each); });
}

}  // namespace

void add_filled_caches(trace::Recording& recording, const WrittenFiles& written) {
  const trace::Trace& trace = recording.trace();
  if (written.empty() || is_build_command(trace.header)) return;
  Paths files = find_kept_files(trace.header, written);
  const Paths known = find_known_caches(trace);
  std::erase_if(files, [&known](const std::string& file) { return lies_in_one_of(file, known); });
  if (files.empty()) return;

  Paths reported;
  for (const std::string& root : find_roots(trace, files)) {
    const auto bytes = lies_in_one_of(root, reported) ? std::nullopt : size_of_cache(root);
    if (!bytes) continue;
    const auto count = std::ranges::count_if(
        files, [prefix = root + '/'](const std::string& file) { return file.starts_with(prefix); });
    recording.add(trace::FilledCache{root, static_cast<uint64_t>(count), *bytes,
                                     os::ephemeral_storage(root)});
    reported.insert(root);
  }
}

}  // namespace jitprobe::collect
