#include "record/container/store.h"

#include "cuda/variables/names.h"
#include "os/environment.h"
#include "os/file_status.h"
#include "os/process/proc.h"
#include "os/temporary_folder.h"
#include "record/launch/probe_setup.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::container {

std::string find_store() {
  const std::string home = os::environment_value(variable::home);
  for (const std::string& parent :
       {os::environment_value("TMPDIR"), {"/var/tmp"}, {"/tmp"}, home + "/.cache"}) {
    if (!parent.starts_with('/')) continue;
    std::string store = format("{}/jitprobe-containers-{}", os::real_path(parent), os::own_user());
    // The engines part their options for a mount at these characters.
    if (store.find_first_of(",:\"\n") == std::string::npos && os::claim_folder(store) &&
        os::allows_programs(store))
      return store;
  }
  throw Error("none of TMPDIR, /var/tmp, /tmp and ~/.cache can hold programs to mount");
}

std::string store_programs(const std::string& store) {
  std::map<std::string, std::string> files{{"jitprobe", os::own_executable()},
                                           {JITPROBE_ENTRY, launch::find_own_file(JITPROBE_ENTRY)}};
  for (const char* name : {JITPROBE_LOADER_PROBE, JITPROBE_TLS_MARGIN, JITPROBE_CUPTI_PROBE,
                           JITPROBE_NVTX_PROBE, "ld-linux-x86-64.so.2"}) {
    try {
      files[name] = launch::find_own_file(name);
    } catch (const Error&) {
      continue;  // The agent says which source is missing.
    }
  }
  std::string identity;
  for (const auto& [name, path] : files) {
    const os::FileStatus status = os::status_of(path.c_str()).value_or(os::FileStatus());
    identity += format("{} {} {} ", path, status.size, status.modified.count());
  }
  std::string folder = format("{}/programs-{:016x}", store, std::hash<std::string>()(identity));
  os::make_folder(folder);
  os::set_permissions(folder.c_str(), 0755);
  // Other jitprobes may be doing the same, and the system may have cleared old files away.
  const os::TemporaryFolder staging(store);
  for (const auto& [name, path] : files) {
    const std::string stored = format("{}/{}", folder, name);
    if (os::is_regular_file(stored)) continue;
    const std::string copy = format("{}/{}", staging.path(), name);
    os::copy_file(path, copy);
    if (!os::set_permissions(copy.c_str(), 0755) || !os::rename_file(copy, stored))
      throw Error(format("cannot write {}: {}", stored, describe_errno(errno)));
  }
  return folder;
}

bool open_up(const std::string& folder) {
  bool is_whole = true;
  for (std::vector<os::FolderEntry> left{{false, folder}}; !left.empty();) {
    const os::FolderEntry entry = std::move(left.back());
    left.pop_back();
    const auto status = entry.is_link ? std::nullopt : os::status_of(entry.path.c_str());
    if (!status || (!status->is_regular && !status->is_folder)) {
      is_whole &= os::remove_file(entry.path);
      continue;
    }
    const bool is_runnable = status->is_folder || (status->permissions & 0100U) != 0;
    os::set_permissions(entry.path.c_str(), is_runnable ? 0777 : 0666);
    try {
      if (status->is_folder)
        std::ranges::move(os::list_folder(entry.path), std::back_inserter(left));
    } catch (const Error&) {
      is_whole = false;
    }
  }
  return is_whole;
}

}  // namespace jitprobe::container
