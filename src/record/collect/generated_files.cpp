#include <set>

#include "record/collect/collect.h"
#include "record/collect/run_files.h"
#include "record/collect/used_ptx.h"
#include "support/paths.h"

namespace jitprobe::collect {

void add_generated_files(trace::Recording& recording, const WrittenFiles& written) {
  const trace::Trace& trace = recording.trace();
  std::set<trace::Text> loaded;
  for (const trace::Span& load : recorded_loads(trace)) {
    if (load.file.starts_with('/')) loaded.insert(load.file);
  }
  if (loaded.empty()) return;
  std::set<std::string> folders;
  for (const std::string& path : written) folders.insert(folder_of(path));
  for (const std::string& folder : std::set(folders)) folders.insert(os::real_path(folder));
  // A container's files are not gone just because jitprobe cannot see them.
  const bool has_container =
      std::ranges::any_of(trace.all<trace::Process>(), &trace::Process::local_pid);

  for (const trace::Text file : loaded) {
    const std::string path(file);
    const bool is_in_written_folder = folders.contains(folder_of(path));
    const auto status = os::status_of(path.c_str());
    const bool is_gone = !status && os::access_error(path.c_str(), os::Access::exist) == ENOENT &&
                         (is_in_written_folder || (!has_container && !is_installed_code(path) &&
                                                   os::is_folder(folder_of(path))));
    // With no allowance for the file clock's lag, since a script may build it just before the
    // launch.
    if (is_gone || (status && is_in_written_folder && status->modified >= trace.header.wall_time))
      recording.add(trace::GeneratedFile{file});
  }
}

}  // namespace jitprobe::collect
