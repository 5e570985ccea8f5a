#include "driver/machine.h"

#include <dlfcn.h>

#include "driver/cuda.h"
#include "driver/helper_process.h"
#include "image/library_search.h"
#include "support/files.h"
#include "support/text.h"

namespace jitprobe::driver {
namespace {

using namespace std::chrono_literals;

// The CUDA version, then a line for each GPU: capability, whether persistence is off, name.
std::string ask_nvml() {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  const auto call = [library]<class... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function != nullptr && function(arguments...) == 0;
  };
  unsigned count = 0;
  int cuda_version = 0;
  if (library == nullptr || !call("nvmlInit_v2") || !call("nvmlDeviceGetCount_v2", &count))
    return "";
  call("nvmlSystemGetCudaDriverVersion_v2", &cuda_version);
  std::string answer = format("{}\n", cuda_version);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    int major_version = 0;
    int minor_version = 0;
    int persistence = 1;
    std::array<char, 128> name{};
    if (!call("nvmlDeviceGetHandleByIndex_v2", index, &device) ||
        !call("nvmlDeviceGetCudaComputeCapability", device, &major_version, &minor_version)) {
      continue;
    }
    call("nvmlDeviceGetName", device, name.data(), static_cast<unsigned>(name.size() - 1));
    call("nvmlDeviceGetPersistenceMode", device, &persistence);
    answer += format("{} {} {}\n", major_version * 10 + minor_version, persistence, name.data());
  }
  return answer;
}

}  // namespace

Machine query_machine() {
  const std::string answer = run_in_helper(ask_nvml, 20s).value_or("");
  std::string_view rest = answer;
  const int cuda_version = parse_number<int>(next_field(rest, '\n')).value_or(0);
  return {parse_gpus(rest), cuda_version};
}

std::string kernel_module_version() {
  return std::string(trimmed(read_small_file("/sys/module/nvidia/version")));
}

std::vector<std::string> installed_drivers() { return image::find_library_copies("libcuda.so.1"); }

}  // namespace jitprobe::driver
