// Where in a job of many machines and ranks this jitprobe runs.
#pragma once

#include <string>
#include <string_view>

namespace jitprobe::launch {

// Empty if no launcher has set one.
std::string own_rank();

// Replaces %h with the host's name, %r with the rank, %p with jitprobe's pid and %% with %.
// Throws Error for %r without a rank, since all ranks would then write to one file.
std::string expand_place(std::string_view path);

bool names_rank(std::string_view path);

}  // namespace jitprobe::launch
