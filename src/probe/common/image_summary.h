// Lists the entries of an image from its headers alone. No code is copied.
#pragma once

#include <cstdint>

#include "probe/common/buffer.h"

namespace jitprobe::probe {

struct ImageSummary {
  Buffer file;
  uint64_t address = 0;
  Buffer entries;
  Buffer link_inputs;
};

// Safe for any pointer.
void summarise_image_in_memory(uintptr_t image, ImageSummary& summary);

void summarise_image_in_file(uintptr_t path, ImageSummary& summary);

// A name or path, from any pointer.
void read_text_in_memory(uintptr_t address, Buffer& out);

}  // namespace jitprobe::probe
