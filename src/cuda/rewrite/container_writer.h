// Writes containers and their entries as NVIDIA's fatbinary does.
#pragma once

#include "cuda/image/container.h"
#include "cuda/rewrite/pieces.h"

namespace jitprobe::rewrite {

// `source` is the entry that it was made from. Throws Error if `cubin` is none.
Pieces cubin_entry(std::string cubin, cuda::Arch target, const image::StoredEntry& source);

// Bare PTX gets the header that it lacks.
Pieces copied_entry(const image::StoredEntry& entry);

// Of a cubin in which -G or -lineinfo left PTX text: the cubin with zeros in its place.
std::optional<std::string> without_ptx_text(const image::StoredEntry& cubin);

// The entry with other content. It stays compressed if it was.
Pieces entry_with(const image::StoredEntry& entry, std::string content);

Pieces container_of(const Pieces& entries);

// With every plain entry compressed by LZ4, which all drivers read.
Pieces compressed_container(const Pieces& container);

}  // namespace jitprobe::rewrite
