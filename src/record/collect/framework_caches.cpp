#include <map>
#include <set>

#include "cuda/frameworks/lookup.h"
#include "os/file_status.h"
#include "os/file_system.h"
#include "record/collect/collect.h"
#include "support/error.h"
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

// File times come from a clock that lags by up to a tick of the kernel's.
bool is_from_run(const os::FileStatus& file, const trace::Header& header) {
  return file.modified >= header.wall_time - std::chrono::milliseconds(10);
}

void count_files(const trace::Header& header, trace::FrameworkCache& cache) {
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
      // Frameworks touch their lock files on a hit too.
      if (status && status->is_regular && status->size != 0)
        ++(is_from_run(*status, header) ? cache.new_files : cache.old_files);
    }
  }
}

void add_cache(trace::Recording& recording, trace::FrameworkCache cache) {
  const std::string folder(cache.path);
  cache.error = write_error_of(folder);
  cache.ephemeral_storage = os::ephemeral_storage(folder);
  recording.add(cache);
}

// The modules that samples caught stand for all, and the last that had no .pyc names the folder.
void add_bytecode(trace::Recording& recording, const trace::SampledProcess& process) {
  constexpr size_t most_checked = 200;
  const trace::Trace& trace = recording.trace();
  const std::string_view prefix =
      find_value(process.variables, variable::bytecode_folder).value_or("");
  trace::FrameworkCache cache{.framework = trace::bytecode_cache};
  std::string folder;
  size_t checked = 0;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    if (code->function != "<module>" || !code->file.starts_with('/') ||
        !code->file.ends_with(".py") || ++checked > most_checked)
      continue;
    const std::string own = prefix.empty() ? folder_of(code->file) + "/__pycache__"
                                           : format("{}{}", prefix, folder_of(code->file));
    const std::string_view name = base_name(code->file);
    const auto files = os::expand_pattern(
        os::literal_pattern(format("{}/{}", own, first(name, name.size() - 2))) + "*.pyc");
    const auto status = files.empty() ? std::nullopt : os::status_of(files.back().c_str());
    if (status) ++(is_from_run(*status, trace.header) ? cache.new_files : cache.old_files);
    if (!status || is_from_run(*status, trace.header)) folder = own;
  }
  cache.path = folder;
  if (!folder.empty()) add_cache(recording, cache);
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
  bool compiled_source = false;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    for (const auto list : {&Framework::Functions::compile, &Framework::Functions::autotune})
      used.insert(framework_listing(list, code->file, code->function));
    compiled_source |= code->function == "source_to_code";
  }
  const trace::SampledProcess& first_python = *processes.begin()->second;
  for (const trace::Span* span : trace.all<trace::Span>()) {
    if (span->activity == trace::Activity::compiler_process)
      used.insert(framework_compiling(span->name, first_python.variables));
  }
  used.erase(nullptr);

  std::set<std::pair<std::string_view, std::string>> caches;
  for (const Framework* framework : used) {
    for (const auto& [pid, process] : processes)
      caches.emplace(framework->name, cache_folder_of(framework->cache, process->variables));
  }
  for (const auto& [framework, folder] : caches) {
    if (!folder.starts_with('/')) continue;
    trace::FrameworkCache cache{framework, folder};
    count_files(trace.header, cache);
    add_cache(recording, cache);
  }
  if (compiled_source) add_bytecode(recording, first_python);
}

}  // namespace jitprobe::collect
