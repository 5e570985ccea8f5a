#include <map>
#include <set>

#include "cuda/frameworks/lookup.h"
#include "cuda/frameworks/places.h"
#include "cuda/variables/names.h"
#include "os/file_status.h"
#include "os/file_system.h"
#include "record/collect/collect.h"
#include "record/collect/run_files.h"
#include "support/installed_code.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

// Why nothing can be written to the folder, or to the nearest above it that exists.
int write_error_of(std::string folder) {
  while (folder.size() > 1 && os::access_error(folder.c_str(), os::Access::exist) == ENOENT)
    folder = folder_of(folder);
  if (os::is_disk_full(folder)) return ENOSPC;
  return os::is_folder(folder) ? os::access_error(folder.c_str(), os::Access::add_to_folder)
                               : ENOTDIR;
}

void count_file(const trace::Header& header, const std::optional<os::FileStatus>& status,
                trace::FrameworkCache& cache) {
  // Frameworks touch their lock files on a hit too.
  if (!status || !status->is_regular || status->size == 0) return;
  ++(is_from_run(*status, header) ? cache.new_files : cache.old_files);
  cache.bytes += status->size;
}

// Returns when the newest of the old files was written.
Nanos count_files(const trace::Header& header, trace::FrameworkCache& cache) {
  Nanos last_filled{};
  constexpr size_t most_entries = 20'000;
  size_t seen = 0;
  // The newest folders come first, so that the limit does not hide what this run wrote.
  std::multimap<Nanos, std::string, std::greater<>> folders{{Nanos{}, std::string(cache.path)}};
  while (!folders.empty() && seen < most_entries) {
    const std::string folder = folders.extract(folders.begin()).mapped();
    for (const std::string& path : os::expand_pattern(os::literal_pattern(folder) + "/*")) {
      const auto status = os::status_of(path.c_str());
      ++seen;
      if (status && status->is_folder) folders.emplace(status->modified, path);
      count_file(header, status, cache);
      if (status && status->is_regular && status->size != 0 && !is_from_run(*status, header))
        last_filled = std::max(last_filled, status->modified);
    }
  }
  return last_filled;
}

bool runs_in_host(const trace::Code& code, const Framework& framework) {
  return !framework.host.path.empty() && contains(code.file, framework.host.path);
}

// A source that has changed since the cache was last filled: the user's, or else the framework's.
std::string_view find_changed_source(const trace::Trace& trace, const Framework& framework,
                                     std::string_view folder, Nanos last_filled) {
  std::map<std::string_view, bool> is_users;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    if (!code->binary.empty() || is_users.contains(code->file) || lies_in(code->file, folder))
      continue;
    if (is_users_source(code->file)) {
      is_users[code->file] = true;
    } else if (runs_in_host(*code, framework) ||
               framework_at(code->file, code->function, Place::Role::compile) == &framework) {
      is_users[code->file] = false;
    }
  }
  for (const bool wants_users : {true, false}) {
    for (const auto& [file, is_own] : is_users) {
      const auto status =
          is_own == wants_users ? os::status_of(std::string(file).c_str()) : std::nullopt;
      if (status && status->modified > last_filled && !is_from_run(*status, trace.header))
        return file;
    }
  }
  return {};
}

void add_cache(trace::Recording& recording, trace::FrameworkCache cache) {
  const std::string folder(cache.path);
  cache.error = write_error_of(folder);
  cache.ephemeral_storage = os::ephemeral_storage(folder);
  recording.add(cache);
}

// A trace does not have a Python process's working folder, so the likely ones are tried. Empty if
// the folder is in none of them, or is a URL.
std::string find_folder(const trace::Trace& trace, std::string_view folder, Variables variables) {
  if (folder.empty() || contains(folder, "://")) return "";
  if (folder.starts_with('/')) return std::string(folder);
  std::vector<std::string> candidates;
  if (folder.starts_with("~/")) {
    candidates.push_back(
        format("{}{}", find_value(variables, variable::home).value_or(""), after(folder, 1)));
  }
  for (const auto* compiler : trace.all<trace::CompilerSetting>()) {
    if (!compiler->folder.empty()) candidates.push_back(format("{}/{}", compiler->folder, folder));
  }
  candidates.push_back(os::absolute_path(std::string(folder)));
  for (const std::string_view file : sampled_sources(trace)) {
    if (!is_installed_code(file)) candidates.push_back(format("{}/{}", folder_of(file), folder));
  }
  const auto found = std::ranges::find_if(candidates, os::is_folder);
  return found == candidates.end() ? "" : os::absolute_path(*found);
}

// A compiled function's own file may never be on a stack, so those near the program's count too.
void add_cache_beside_sources(trace::Recording& recording, const Framework& framework) {
  const trace::Trace& trace = recording.trace();
  std::set<std::string> patterns;
  std::string folder;
  for (const std::string_view file : sampled_sources(trace)) {
    const std::string above = os::literal_pattern(folder_of(file));
    patterns.insert(above);
    if (is_installed_code(file)) continue;
    patterns.insert({above + "/*", above + "/*/*"});
    folder = format("{}/{}", folder_of(file), framework.cache.default_folder);
  }
  trace::FrameworkCache cache{framework.name};
  for (const std::string& above : patterns) {
    for (const std::string& path : os::expand_pattern(format(
             "{}/{}/{}", above, framework.cache.default_folder, framework.cache.beside_source))) {
      const uint64_t before = cache.new_files;
      count_file(trace.header, os::status_of(path.c_str()), cache);
      if (cache.new_files != before || folder.empty()) folder = folder_of(path);
    }
  }
  cache.path = folder;
  if (!folder.empty()) add_cache(recording, cache);
}

void add_tuning_results(trace::Recording& recording, const Framework& framework,
                        const std::string& folder) {
  const std::string name = tuning_record_of(framework.name);
  trace::FrameworkCache results{name, folder};
  for (const std::string& path : os::expand_pattern(
           format("{}/{}", os::literal_pattern(folder), framework.cache.tuning_files)))
    count_file(recording.trace().header, os::status_of(path.c_str()), results);
  recording.add(results);
}

bool has_word(std::string_view text, std::string_view word) {
  const auto is_in_name = [](std::string_view letter) {
    return letter == "_" || (!letter.empty() && upper(letter[0]) >= 'A' && upper(letter[0]) <= 'Z');
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_in_name(text.substr(at - 1, 1))) &&
        !is_in_name(text.substr(at + word.size(), 1)))
      return true;
  }
  return false;
}

// What a program says to a framework in its code shows in no variable and on no stack.
void add_source_that_mentions(trace::Recording& recording, const Framework& framework,
                              const Words& words) {
  for (const std::string_view file : sampled_sources(recording.trace())) {
    const std::string path(file);
    const std::string_view package = python_package_of(file);
    if (is_framework_package(package) || (package.empty() && is_installed_code(file)) ||
        !os::is_regular_file(path))
      continue;
    const std::string source = os::read_small_file(path);
    if (std::ranges::none_of(words, [&](const auto& word) { return has_word(source, word); }))
      continue;
    recording.add(trace::FrameworkCache{source_record_of(framework.name), path});
    return;
  }
}

void add_caches_of(trace::Recording& recording, const Framework& framework, bool has_tuned,
                   const std::map<std::string, Variables>& folders) {
  const Framework::Cache& cache = framework.cache;
  for (const auto& [named, variables] : folders) {
    if (!cache.beside_source.empty() && named == cache.default_folder) {
      add_cache_beside_sources(recording, framework);
      continue;
    }
    const std::string folder = find_folder(recording.trace(), named, variables);
    if (folder.empty()) continue;
    trace::FrameworkCache state{framework.name, folder};
    const Nanos last_filled = count_files(recording.trace().header, state);
    if (state.old_files != 0 && state.new_files != 0)
      state.changed_source = find_changed_source(recording.trace(), framework, folder, last_filled);
    add_cache(recording, state);
    if (has_tuned && !framework.cache.tuning_files.empty())
      add_tuning_results(recording, framework, folder);
  }
  if (!cache.named_in_code.empty())
    add_source_that_mentions(recording, framework, cache.named_in_code);
  if (has_tuned && !framework.cache.tuning_obstacle.empty())
    add_source_that_mentions(recording, framework, {cache.tuning_obstacle});
}

// What compileall has to be given to reach a module and those that come with it.
std::string root_of_module(std::string_view file) {
  if (const std::string_view package = python_package_of(file); !package.empty())
    return folder_of(first(file, static_cast<size_t>(package.data() - file.data())));
  if (const size_t library = file.rfind("/python3");
      is_installed_code(file) && library < file.size())
    return std::string(first(file, file.find('/', library + 1)));
  std::string root(file);
  while (root.size() > 1 && os::is_regular_file(folder_of(root) + "/__init__.py"))
    root = folder_of(root);
  return root;
}

// The modules that samples caught stand for all, and the last that had no .pyc names the folder.
void add_bytecode(trace::Recording& recording, const trace::SampledProcess& process) {
  constexpr size_t most_checked_in_package = 20;
  const trace::Trace& trace = recording.trace();
  const std::string_view prefix =
      find_value(process.variables, variable::bytecode_folder).value_or("");
  std::string version(process.python);
  std::erase_if(version, [](char c) { return c < '0' || c > '9'; });
  trace::FrameworkCache cache{.framework = trace::bytecode_cache};
  std::string folder;
  std::set<std::string> roots;
  std::map<std::string_view, size_t> checked;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    const std::string_view package = python_package_of(code->file);
    if (code->function != "<module>" || !code->file.starts_with('/') ||
        !code->file.ends_with(".py") ||
        (is_installed_code(code->file) && ++checked[package] > most_checked_in_package))
      continue;
    const std::string own = prefix.empty() ? folder_of(code->file) + "/__pycache__"
                                           : format("{}{}", prefix, folder_of(code->file));
    const std::string_view name = base_name(code->file);
    const auto files = os::expand_pattern(
        os::literal_pattern(format("{}/{}cpython-{}", own, first(name, name.size() - 2), version)) +
        "*.pyc");
    const auto status = files.empty() ? std::nullopt : os::status_of(files.back().c_str());
    count_file(trace.header, status, cache);
    if (status && !is_from_run(*status, trace.header)) continue;
    // A module that the run itself wrote, as torch.compile does, cannot be compiled beforehand.
    const auto source = os::status_of(std::string(code->file).c_str());
    if (!source || source->modified > trace.header.wall_time) continue;
    folder = own;
    roots.insert(root_of_module(code->file));
  }
  cache.path = folder;
  if (!folder.empty()) add_cache(recording, cache);
  for (const std::string& root : roots)
    recording.add(trace::FrameworkCache{source_record_of(trace::bytecode_cache), root});
}

}  // namespace

void add_framework_caches(trace::Recording& recording) {
  const trace::Trace& trace = recording.trace();
  std::map<int, const trace::SampledProcess*> processes;
  for (const auto* process : trace.all<trace::SampledProcess>()) {
    if (!process->python.empty()) processes[process->pid] = process;
  }
  if (processes.empty()) return;

  std::set<const Framework*> used;
  std::set<const Framework*> tuned;
  bool compiled_source = false;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    used.insert(framework_at(code->file, code->function, Place::Role::compile));
    tuned.insert(framework_at(code->file, code->function, Place::Role::autotune));
    for (const Framework& each : frameworks()) {
      if (runs_in_host(*code, each)) used.insert(&each);
    }
    compiled_source |= std::ranges::count(places_at(code->file, code->function),
                                          Place::Role::bytecode, &Place::role) != 0;
  }
  used.insert(tuned.begin(), tuned.end());
  std::map<int, Variables> compilers;
  for (const auto* setting : trace.all<trace::CompilerSetting>())
    compilers[setting->pid] = setting->variables;
  for (const trace::Span* span : trace.all<trace::Span>()) {
    if (span->kind == trace::SpanKind::compiler_process)
      used.insert(framework_compiling(span->name, compilers[span->pid]));
  }
  used.erase(nullptr);

  for (const Framework* framework : used) {
    std::map<std::string, Variables> folders;
    for (const auto& [pid, process] : processes)
      folders.emplace(cache_folder_of(framework->cache, process->variables), process->variables);
    add_caches_of(recording, *framework, tuned.contains(framework), folders);
  }
  if (compiled_source) add_bytecode(recording, *processes.begin()->second);
}

}  // namespace jitprobe::collect
