#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commands/warm/images.h"
#include "os/process/helper_process.h"

namespace jitprobe::commands::warm {

struct LoaderSetting {
  std::string cache;
  std::string visible_gpu;  // As CUDA_VISIBLE_DEVICES names it; empty leaves that as it is.
  bool may_compile = true;  // If not, a load succeeds just if the cache has it.
};

// A helper that has the driver load the image whose index it is asked, and answers with the result.
std::unique_ptr<os::HelperProcess> start_loader(const std::vector<Image>& images,
                                                const LoaderSetting& setting);

int await_result(os::HelperProcess& loader);

}  // namespace jitprobe::commands::warm
