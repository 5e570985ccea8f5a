#include "record/sample/awaited_files.h"

#include "cuda/frameworks/compilers.h"
#include "os/clock.h"
#include "os/file_system.h"
#include "os/process/proc.h"
#include "os/process/proc_folder.h"
#include "support/error.h"
#include "support/paths.h"

namespace jitprobe::sample {
namespace {

trace::Sharing sharing_of(const std::string& path) {
  using enum trace::Sharing;
  if (!os::network_file_system(path).empty() || os::file_system_name(path) == "FUSE")
    return with_machines;
  return os::shows_whole_machine() || os::ephemeral_storage(path) == "container" ? none
                                                                                 : with_containers;
}

void describe(const std::string& path, const std::set<int>& pids, const std::vector<int>& compilers,
              std::string& lines) {
  trace::AwaitedFile file{.time = os::now(), .path = path};
  file.compilers = static_cast<uint64_t>(std::ranges::count_if(
      compilers, [&](int pid) { return os::works_in(pid, folder_of(path)); }));
  std::string executable;
  if (const auto status = os::status_of(path.c_str())) {
    file.exists = true;
    file.is_empty = status->is_folder ? os::expand_pattern(os::literal_pattern(path) + "/*").empty()
                                      : status->size == 0;
    file.age = std::max(Nanos{}, os::wall_time() - status->modified);
    file.holder = os::holder_of_lock(*status).value_or(0);
    if (file.holder > 0) file.holder_executable = executable = os::executable_of(file.holder);
    file.is_holder_in_run = pids.contains(file.holder);
    file.sharing = sharing_of(path);
    if (status->is_regular && file.holder == 0 && file.sharing != trace::Sharing::with_machines) {
      const auto is_open = os::is_open_anywhere(path);
      file.is_open = is_open == true;
      file.is_closed = is_open == false;
    }
  }
  trace::encode(lines, file);
}

}  // namespace

void AwaitedFiles::start_look(const std::set<int>& pids) {
  if (paths_.empty() || (helper_ && helper_->is_busy())) return;
  const auto describe_all = [&](const std::string& /*question*/) {
    const std::vector<int> compilers = os::find_processes(is_compiler);
    std::string lines;
    for (const std::string& path : paths_) describe(path, pids, compilers, lines);
    return lines;
  };
  try {
    helper_.emplace(describe_all).ask("");
  } catch (const Error&) {
    helper_.reset();  // A limit on processes allows no helper. No file is then called stale.
  }
}

void AwaitedFiles::await_look(Nanos limit) {
  if (helper_) recording_.add_lines(helper_->await(limit).value_or(""));
}

}  // namespace jitprobe::sample
