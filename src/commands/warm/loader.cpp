#include "commands/warm/loader.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "cuda/driver/libcuda.h"
#include "cuda/image/layout.h"
#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "os/mapped_file.h"

namespace jitprobe::warm {
namespace {

using driver::call_cuda;

int initialise(const LoaderSetting& setting) {
  driver::clear_steering_variables();
  setenv(variable::cache_path.data(), setting.cache.c_str(), 1);
  // So the driver pushes nothing out. `warm` itself keeps to the user's limit.
  setenv(variable::cache_max_size.data(), std::to_string(largest_cache_limit).c_str(), 1);
  if (!setting.visible_gpu.empty())
    setenv(variable::visible_devices.data(), setting.visible_gpu.c_str(), 1);
  if (!setting.may_compile) setenv(variable::disable_ptx_jit.data(), "1", 1);
  // If memory runs out after all, a compile is the thing to end, and not the user's programs.
  write_all(Descriptor(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), "1000");
  return call_cuda("cuInit", 0);
}

int load(const Image& image) {
  const MappedFile file(image.file);
  // Copies, since bare PTX has to end in a NUL.
  std::deque<std::string> copies;
  const auto copy = [&](Extent extent) {
    return reinterpret_cast<uintptr_t>(
        copies
            .emplace_back(
                image::Bytes(file.content()).part(extent.offset, extent.size, "a container").text())
            .c_str());
  };
  std::vector<uintptr_t> inputs(image.link_inputs.size() + 1);
  std::ranges::transform(image.link_inputs, inputs.begin(), copy);
  const image::WrapperHeader link{image::WrapperHeader::expected_magic,
                                  image::WrapperHeader::device_link_version, copy(image.container),
                                  reinterpret_cast<uintptr_t>(inputs.data())};
  const void* data =
      image.link_inputs.empty() ? reinterpret_cast<const void*>(link.container) : &link;
  return driver::load_and_unload(data);
}

}  // namespace

std::unique_ptr<driver::Helper> start_loader(const std::vector<Image>& images,
                                             const LoaderSetting& setting) {
  return std::make_unique<driver::Helper>([&](uint64_t index) {
    static const int init_result = initialise(setting);
    return std::to_string(init_result != 0 ? init_result : load(images.at(index)));
  });
}

int await_result(driver::Helper& loader) {
  return parse_number<int>(loader.await(std::chrono::minutes(10)).value_or(""))
      .value_or(driver::helper_died);
}

}  // namespace jitprobe::warm
