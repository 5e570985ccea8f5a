#include "cuda/image/bytes.h"

#include "support/error.h"
#include "support/text.h"

namespace jitprobe::image {

void Bytes::fail(uint64_t offset, std::string_view problem) const {
  throw Error(format("at offset {:#x}: {}", file_offset_ + offset, problem));
}

void Bytes::fail_overrun(uint64_t offset, uint64_t length, std::string_view what) const {
  fail(offset,
       format("{} needs {}, but {} left; the file is cut or corrupt", what, counted(length, "byte"),
              offset < size() ? counted(size() - offset, "is", "are") : "none are"));
}

}  // namespace jitprobe::image
