#include "cuda/driver/machine.h"

#include "cuda/binaries/library_search.h"
#include "cuda/driver/libcuda.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/process/helper_process.h"
#include "support/text.h"

namespace jitprobe::driver {
namespace {

using namespace std::chrono_literals;

// Whether NVML has the function, and it succeeded.
template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  static const os::SharedLibrary library(on_windows ? "nvml.dll" : "libnvidia-ml.so.1");
  const auto function = reinterpret_cast<int (*)(Arguments...)>(library.find(name));
  return function != nullptr && function(arguments...) == 0;
}

// A line for each MemoryUse: pid, bytes, name. The structs are those of nvml.h.
std::string ask_memory_use(const std::string& bus) {
  struct Memory {
    unsigned version = sizeof(Memory) | 2U << 24U;
    uint64_t total, reserved, free, used;
  } memory{};
  struct Process {
    unsigned pid;
    uint64_t bytes;
    unsigned gpu_instance, compute_instance;
  };
  void* device = nullptr;
  if (!call("nvmlInit_v2") || !call("nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), &device) ||
      !call("nvmlDeviceGetMemoryInfo_v2", device, &memory))
    return "";
  std::vector<Process> processes(1024);
  auto count = static_cast<unsigned>(processes.size());
  const bool is_listed =
      call("nvmlDeviceGetComputeRunningProcesses_v3", device, &count, processes.data());
  processes.resize(is_listed ? count : 0);
  std::erase_if(processes, [&](const Process& process) { return process.bytes > memory.total; });
  std::ranges::sort(processes, std::greater{}, &Process::bytes);
  std::string answer = format("0 {} \n", memory.used);
  for (const Process& process : processes) {
    std::array<char, 256> name{};
    call("nvmlSystemGetProcessName", process.pid, name.data(),
         static_cast<unsigned>(name.size() - 1));
    answer += format("{} {} {}\n", process.pid, process.bytes, base_name(name.data()));
  }
  return answer;
}

// The CUDA version, then a line for each GPU: capability, whether persistence is off, name.
std::string ask_nvml() {
  unsigned count = 0;
  int cuda_version = 0;
  if (!call("nvmlInit_v2") || !call("nvmlDeviceGetCount_v2", &count)) return "";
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
  const std::string answer = os::run_in_helper(ask_nvml, 20s).value_or("");
  std::string_view rest = answer;
  const int cuda_version = parse_number<int>(next_field(rest, '\n')).value_or(0);
  return {parse_gpus(rest), cuda_version};
}

int query_cuda_version() {
  const auto ask = [] {
    int version = 0;
    return std::to_string(call_cuda("cuDriverGetVersion", &version) == 0 ? version : 0);
  };
  return parse_number<int>(os::run_in_helper(ask, 20s).value_or("")).value_or(0);
}

std::vector<MemoryUse> query_memory_use(const std::string& bus) {
  std::vector<MemoryUse> uses;
  const std::string answer =
      os::run_in_helper([&bus] { return ask_memory_use(bus); }, 20s).value_or("");
  for (std::string_view line : split(answer, '\n')) {
    const auto pid = parse_number<int>(next_field(line, ' '));
    const auto bytes = parse_number<uint64_t>(next_field(line, ' '));
    if (pid && bytes) uses.push_back({*pid, std::string(line), *bytes});
  }
  return uses;
}

std::string kernel_module_version() {
  return std::string(trimmed(os::read_small_file("/sys/module/nvidia/version")));
}

ClosedDevice find_closed_device() {
  for (const char* path : {"/dev/nvidiactl", "/dev/nvidia-uvm"}) {
    if (const int error = os::access_error(path, os::Access::read_and_write)) return {path, error};
  }
  return {};
}

std::vector<std::string> installed_drivers() {
  return binaries::find_library_copies("libcuda.so.1");
}

}  // namespace jitprobe::driver
