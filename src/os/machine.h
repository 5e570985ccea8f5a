// This machine, and how much of it this process may use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace jitprobe::os {

// Within its affinity and its container's quota.
size_t usable_cores();

// Its container's quota, or 0. Linux only.
uint64_t limit_in_millicores();

// Bytes that are free or can be freed, within its container's limit.
uint64_t usable_memory();

// The number after `label` in a file such as /proc/meminfo; 0 if it is not there.
uint64_t read_counter(const std::string& path, std::string_view label);

std::string host_name();

// "Linux 6.1.0 on x86_64".
std::string describe_system();

}  // namespace jitprobe::os
