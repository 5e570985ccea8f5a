#include "analysis/advice.h"

#include "image/names.h"
#include "image/vendor.h"
#include "support/driver_settings.h"
#include "support/python_package.h"
#include "support/text.h"
#include "support/variables.h"

namespace jitprobe::analysis {
namespace {

struct Framework {
  std::string_view file_prefix;
  std::string_view name;
  std::string_view setting;  // {} is the list of capabilities.
  std::string_view separator;
};

constexpr auto frameworks = std::to_array<Framework>({
    {"libtorch", "PyTorch", "export TORCH_CUDA_ARCH_LIST={}", ";"},
    {"libc10", "PyTorch", "export TORCH_CUDA_ARCH_LIST={}", ";"},
    {"libopencv_", "OpenCV", "-DCUDA_ARCH_BIN={}", ";"},
    {"cv2.", "OpenCV", "-DCUDA_ARCH_BIN={}", ";"},
    {"libtensorflow", "TensorFlow", "export HERMETIC_CUDA_COMPUTE_CAPABILITIES={}", ","},
    {"_pywrap_tensorflow", "TensorFlow", "export HERMETIC_CUDA_COMPUTE_CAPABILITIES={}", ","},
});

const Framework* framework_of(std::string_view path) {
  for (const Framework& framework : frameworks) {
    if (base_name(path).starts_with(framework.file_prefix)) return &framework;
  }
  return nullptr;
}

template <class Name>
std::vector<std::string> names(const std::vector<image::Arch>& gpus, Name name) {
  std::vector<std::string> out(gpus.size());
  std::ranges::transform(gpus, out.begin(), name);
  return out;
}

}  // namespace

std::string gencode_flags(const std::vector<image::Arch>& gpus) {
  return join(names(gpus,
                    [](image::Arch gpu) {
                      return format("-gencode arch=compute_{0},code=sm_{0}", image::to_string(gpu));
                    }),
              " ");
}

Fix advise_machine_code(std::string_view path, const std::vector<image::Arch>& gpus,
                        bool can_be_warmed) {
  const std::string targets = listed(names(gpus, image::sm_name));
  if (image::is_vendor_library(path)) {
    return {format(
        "only NVIDIA can rebuild it: install a release of it that supports {}.{}", targets,
        can_be_warmed ? " Until then, jitprobe warm compiles it ahead of time on all cores." : "")};
  }
  if (const Framework* framework = framework_of(path)) {
    const auto capabilities = names(gpus, [](image::Arch gpu) {
      return format("{}.{}", gpu.major_version(), gpu.minor_version());
    });
    return {format("install a build of {} that supports {}, or build it with:", framework->name,
                   targets),
            {format(fmt::runtime(framework->setting),
                    shell_word(join(capabilities, framework->separator)))}};
  }
  if (path.ends_with(".ptx")) {
    const std::string fatbin = std::string(first(path, path.size() - 4)) + ".fatbin";
    return {"compile it ahead of time, and load the result in its place:",
            {format("nvcc -fatbin {} -o {} {}", gencode_flags(gpus), shell_word(fatbin),
                    shell_word(path))}};
  }
  const auto real = names(gpus, [](image::Arch gpu) { return image::to_string(gpu) + "-real"; });
  return {format("rebuild it with this nvcc flag (CMake: add {} to CMAKE_CUDA_ARCHITECTURES):",
                 join(real, ";")),
          {gencode_flags(gpus)}};
}

bool is_third_party(std::string_view path) {
  constexpr auto packages =
      std::to_array<std::string_view>({"torch", "triton", "tensorflow", "jaxlib", "jax_plugins",
                                       "cupy", "cupy_backends", "llvmlite", "nvidia"});
  return image::is_vendor_library(path) || framework_of(path) != nullptr ||
         std::ranges::count(packages, python_package_of(path)) != 0;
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
