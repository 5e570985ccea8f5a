#include "findings/advice/settings.h"

#include "cuda/arch/names.h"
#include "cuda/arch/releases.h"
#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "support/text.h"

namespace jitprobe::analysis {

Finding old_driver_finding(std::string_view file, int toolkit, int drivers_cuda_version) {
  const int major_version = toolkit / 1000;
  const auto needed = cuda::release_of_cuda_version(major_version * 1000);
  const std::string driver =
      needed ? format("driver {} or later", needed->driver_branch) : "a newer driver";
  return {.id = "driver-too-old",
          .kind = Finding::Kind::failure,
          .owner = std::string(file.empty() ? unknown_owner : file),
          .title = format("{} needs {}", base_name(file), driver),
          .evidence = format("It is from CUDA {}, and the driver supports up to CUDA {}.",
                             major_version, cuda::cuda_version_name(drivers_cuda_version)),
          .fix = {format("install {}, or use a build for CUDA {}. On a data-centre GPU, NVIDIA's "
                         "cuda-compat package also does it.",
                         driver, drivers_cuda_version / 1000)}};
}

Fix advise_other_cache() {
  return {"name a folder that this user can write to, and that outlives the run:",
          {format("export {}=\"/var/tmp/cuda-cache-$(id -u)\"", variable::cache_path)}};
}

Fix advise_larger_cache(uint64_t limit) {
  if (limit >= largest_cache_limit)
    return {"the limit is at the driver's maximum, so only machine code removes the compile."};
  return {"raise the limit, in bytes, to the driver's maximum of 4 GiB:",
          {export_command(variable::cache_max_size, std::to_string(largest_cache_limit))}};
}

Finding ephemeral_cache_finding(std::string_view folder, std::string_view storage) {
  const bool in_memory = storage == "memory";
  return {.id = "cache-ephemeral",
          .kind = Finding::Kind::recurring,
          .owner = std::string(folder),
          .title = in_memory ? "the cache lies in memory, so it will not last"
                             : "the cache dies with this container",
          .evidence = format("{} is {}.", folder,
                             in_memory ? "on tmpfs, and ends with the container or the next reboot"
                                       : "in the container's own layer, and not on a volume"),
          .fix = {format("point {} at a disk or volume that lasts, or ship a filled cache in the "
                         "image (jitprobe warm --cache).",
                         variable::cache_path)},
          .observed = false};
}

Fix advise_unset(std::string_view variable, std::string_view risk) {
  return {risk.empty() ? "unset it:" : format("unset it ({}):", risk),
          {"unset " + shell_word(variable)}};
}

std::string export_command(std::string_view variable, std::string_view value) {
  return format("export {}={}", variable, shell_word(value));
}

}  // namespace jitprobe::analysis
