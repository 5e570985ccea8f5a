// The file system that a folder lies on. For one that does not exist yet, the nearest above it
// counts.
#pragma once

#include <string>
#include <string_view>

namespace jitprobe::os {

// Whether the folder's file system has no room for even a small file.
bool is_disk_full(const std::string& folder);

// "ext4", "NFS" and so on.
std::string file_system_name(const std::string& folder);

// "NFS", "Lustre" and so on; empty for a local one.
std::string_view network_file_system(const std::string& folder);

// False where it is mounted with noexec. Linux only.
bool allows_programs(const std::string& folder);

// For a process that knows itself to be in a container, whatever its root lies on. Linux only.
void take_root_as_ephemeral();

// "container" for a container's own writable layer, "memory" for tmpfs; else empty.
std::string_view ephemeral_storage(const std::string& folder);

}  // namespace jitprobe::os
