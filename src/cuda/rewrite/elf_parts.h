// What the rewriting of linked files and of objects shares.
#pragma once

#include <functional>

#include "cuda/image/device_code.h"
#include "cuda/image/elf.h"
#include "cuda/rewrite/pieces.h"

namespace jitprobe::rewrite {

inline constexpr uint64_t container_alignment = 8;

// By the index of their section, in the order of the file. Section 0 stands for none.
std::map<size_t, image::Modules> modules_by_section(const image::Elf& elf);

template <class Row>
Pieces table_of(const std::vector<Row>& rows) {
  return Pieces().add(
      std::string(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)));
}

}  // namespace jitprobe::rewrite
