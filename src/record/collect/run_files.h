// What several steps ask about the files of a run.
#pragma once

#include <set>

#include "os/file_status.h"
#include "support/installed_code.h"
#include "trace/trace.h"

namespace jitprobe::collect {

// File times come from a clock that lags by up to a tick of the kernel's.
inline bool is_from_run(const os::FileStatus& file, const trace::Header& header) {
  return file.modified >= header.wall_time - std::chrono::milliseconds(10);
}

// The Python files that samples caught running.
inline std::set<std::string_view> sampled_sources(const trace::Trace& trace) {
  std::set<std::string_view> files;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    if (code->binary.empty() && code->file.starts_with('/')) files.insert(code->file);
  }
  return files;
}

inline bool is_users_source(std::string_view file) {
  // Compilers name the modules that they generate by a hash.
  constexpr size_t hashed_name_length = 40;
  const std::string_view name = base_name(file);
  return file.starts_with('/') && !is_installed_code(file) &&
         (name.size() < hashed_name_length || contains(name, "_"));
}

// The folder that holds an installed file's package, with its slash. Empty for any other file.
inline std::string_view site_packages_of(std::string_view file) {
  const std::string_view package = python_package_of(file);
  return package.empty() ? "" : first(file, static_cast<size_t>(package.data() - file.data()));
}

}  // namespace jitprobe::collect
