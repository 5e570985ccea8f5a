// The folders of this machine that jitprobe mounts into containers.
#pragma once

#include <string>

namespace jitprobe::container {

// A folder that only this user can enter, and from which programs can be run. Throws Error.
std::string find_store();

// A folder in it with copies of jitprobe's programs and probes, which any user can read. It stays,
// since a container that is kept needs it for each later start. Throws Error.
std::string store_programs(const std::string& store);

// Lets every user change all that the folder holds, as far as this user may. It also removes links
// and special files, so that what a container has left there leads nowhere else. Returns whether
// it could look everywhere. No container may be using the folder.
bool open_up(const std::string& folder);

}  // namespace jitprobe::container
