#include "commands/common/machine_output.h"

#include "cuda/arch/names.h"
#include "support/text.h"

namespace jitprobe::commands {

std::string describe_fill(const cache::Location& place) {
  const std::string share =
      place.limit == 0 ? "" : format(" ({}%)", place.bytes * 100 / place.limit);
  return format("{} holds {}, {} of {}{}", place.folder, counted(place.entries, "entry", "entries"),
                human_size(place.bytes), human_size(place.limit), share);
}

std::vector<std::string> describe_gpus(const std::vector<driver::Gpu>& gpus) {
  return transformed(gpus, [](const driver::Gpu& gpu) {
    return format("{} ({})", gpu.name, cuda::sm_name(gpu.arch));
  });
}

}  // namespace jitprobe::commands
