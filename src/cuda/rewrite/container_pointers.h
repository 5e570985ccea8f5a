// Which containers of a linked file can move. The runtime finds a container through its wrapper,
// whose pointer can be changed. A pointer in the program's own code or data pins it where it is.
#pragma once

#include "cuda/rewrite/elf_parts.h"

namespace jitprobe::rewrite {

// By the address of each container that can move: the file offsets of the words that hold it.
using ContainerPointers = std::map<uint64_t, std::vector<uint64_t>>;

ContainerPointers find_movable_containers(const image::Elf& elf);

}  // namespace jitprobe::rewrite
