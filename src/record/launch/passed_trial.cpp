#include "record/launch/passed_trial.h"

#include "cuda/variables/names.h"
#include "os/environment.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/process/proc.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

bool has_memory = true;

}  // namespace

void PassedTrial::remember_nothing() { has_memory = false; }

PassedTrial::PassedTrial(std::string_view trial, const std::string& tried_file) {
  if (!has_memory) return;
  std::string identity;
  for (const std::string& path : {tried_file, os::own_executable()}) {
    const os::FileStatus status = os::status_of(path.c_str()).value_or(os::FileStatus());
    identity += format("{} {} {} ", os::real_path(path), status.size, status.modified.count());
  }
  const std::string chosen = os::environment_value(variable::user_caches);
  const std::string home = os::environment_value(variable::home);
  if (!chosen.starts_with('/') && !home.starts_with('/')) return;
  path_ = format("{}/jitprobe/{}-{:016x}", chosen.starts_with('/') ? chosen : home + "/.cache",
                 trial, std::hash<std::string>()(identity));
}

bool PassedTrial::is_remembered() const { return os::is_regular_file(path_); }

void PassedTrial::remember() const {
  if (path_.empty()) return;
  // Remembering only saves time, so a home that is missing or cannot be written is no error.
  os::try_make_folder(folder_of(folder_of(path_)), 0700);
  os::try_make_folder(folder_of(path_), 0777);
  os::open_for_writing(path_);
}

}  // namespace jitprobe::launch
