#include "os/file_system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <array>

#include "os/descriptor.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/machine.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::os {
namespace {

struct statfs file_system_of(std::string path) {
  struct statfs status {};
  while (statfs(path.c_str(), &status) != 0 && path != folder_of(path)) path = folder_of(path);
  return status;
}

bool is_in_container() {
  return is_regular_file("/.dockerenv") || is_regular_file("/run/.containerenv") ||
         !environment_value("KUBERNETES_SERVICE_HOST").empty() ||
         !environment_value("container").empty();
}

bool is_root_ephemeral = false;

// A volume may be on the same file system as the root, but is another mount.
bool is_on_root_mount(std::string path) {
  while (!is_folder(path) && path != folder_of(path)) path = folder_of(path);
  const auto mount_of = [](const std::string& folder) {
    const Descriptor file(open(folder.c_str(), O_PATH | O_CLOEXEC));
    return read_counter(format("/proc/self/fdinfo/{}", file.get()), "mnt_id:");
  };
  return mount_of(path) == mount_of("/");
}

}  // namespace

bool allows_programs(const std::string& folder) {
  return (file_system_of(folder).f_flags & ST_NOEXEC) == 0;
}

void take_root_as_ephemeral() { is_root_ephemeral = true; }

bool is_disk_full(const std::string& folder) {
  constexpr uint64_t small_file = uint64_t{64} * 1024;
  const struct statfs status = file_system_of(folder);
  return status.f_blocks != 0 &&
         status.f_bavail * static_cast<uint64_t>(status.f_bsize) < small_file;
}

std::string_view network_file_system(const std::string& folder) {
  constexpr auto known =
      std::to_array<std::pair<uint32_t, std::string_view>>({{0x6969, "NFS"},
                                                            {0x517B, "SMB"},
                                                            {0xFE534D42, "SMB"},
                                                            {0xFF534D42, "SMB"},
                                                            {0x0BD00BD0, "Lustre"},
                                                            {0x47504653, "GPFS"},
                                                            {0x00C36400, "Ceph"},
                                                            {0x19830326, "BeeGFS"},
                                                            {0x5346414F, "AFS"}});
  const auto own = static_cast<uint32_t>(file_system_of(folder).f_type);
  for (const auto& [type, name] : known) {
    if (type == own) return name;
  }
  return {};
}

std::string file_system_name(const std::string& folder) {
  constexpr auto local =
      std::to_array<std::pair<uint32_t, std::string_view>>({{EXT4_SUPER_MAGIC, "ext4"},
                                                            {XFS_SUPER_MAGIC, "XFS"},
                                                            {BTRFS_SUPER_MAGIC, "Btrfs"},
                                                            {TMPFS_MAGIC, "tmpfs"},
                                                            {OVERLAYFS_SUPER_MAGIC, "overlay"},
                                                            {V9FS_MAGIC, "9p"},
                                                            {0x65735546, "FUSE"},
                                                            {0x2FC12FC1, "ZFS"}});
  const auto own = static_cast<uint32_t>(file_system_of(folder).f_type);
  for (const auto& [type, name] : local) {
    if (type == own) return std::string(name);
  }
  const std::string_view network = network_file_system(folder);
  return network.empty() ? format("type {:#x}", own) : std::string(network);
}

std::string_view ephemeral_storage(const std::string& folder) {
  const struct statfs own = file_system_of(folder);
  if (own.f_type == TMPFS_MAGIC || own.f_type == RAMFS_MAGIC) return "memory";
  if (is_root_ephemeral) return is_on_root_mount(folder) ? "container" : "";
  // A volume is another file system than the root. Outside containers, an overlay may well last.
  const bool is_root_overlay =
      own.f_type == OVERLAYFS_SUPER_MAGIC && file_system_of("/").f_type == OVERLAYFS_SUPER_MAGIC;
  return is_root_overlay && is_in_container() ? "container" : "";
}

}  // namespace jitprobe::os
