// Writes a copy of a Python wheel with some members replaced, and its RECORD made right.
#pragma once

#include <map>
#include <string>

namespace jitprobe::rewrite {

// `replaced` gives, for a member's name, the file with its new content. Throws Error.
void rewrite_wheel(const std::string& wheel, const std::map<std::string, std::string>& replaced,
                   const std::string& output);

}  // namespace jitprobe::rewrite
