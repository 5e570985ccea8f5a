#include "cuda/driver/trials.h"

#include <cstdlib>

#include "cuda/arch/names.h"
#include "cuda/driver/libcuda.h"
#include "cuda/driver/wsl.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/process/helper_process.h"
#include "os/process/memory.h"
#include "os/process/spawn.h"
#include "support/text.h"

namespace jitprobe::driver {
namespace {

using namespace std::chrono_literals;
using cuda::Arch;
using cuda::PtxVersion;

constexpr Nanos patience = 2min;

template <class Integer = int>
Integer next_number(std::string_view& rest) {
  return parse_number<Integer>(next_field(rest, ' ')).value_or(0);
}

void prepare_trial() {
  clear_steering_variables();
  os::set_variable(variable::cache_disable, "1");
}

std::string start_once() {
  prepare_trial();
  if (!libcuda().is_loaded()) return format("{}\n\n{}\n", no_library, libcuda().error());
  const Nanos start = os::now();
  const int init_result = call_cuda("cuInit", 0);
  const Nanos initialised = os::now();
  const int context_result = init_result == 0 ? make_context() : 0;
  const Nanos context = os::now() - initialised;
  int cuda_version = 0;
  call_cuda("cuDriverGetVersion", &cuda_version);
  return format("{} {} {} {} {}\n{}\n\n{}", init_result, context_result,
                (initialised - start).count(), context.count(), cuda_version,
                libcuda().file_of("cuInit"), init_result == 0 ? list_gpus() : "");
}

std::string empty_kernel(PtxVersion version, Arch target) {
  return format(".version {}\n.target {}\n.address_size 64\n.visible .entry trial() {{ ret; }}\n",
                cuda::to_string(version), cuda::sm_name(target));
}

int load(PtxVersion version, Arch target) {
  void* module = nullptr;
  return call_cuda("cuModuleLoadData", &module, empty_kernel(version, target).c_str());
}

// From the top down, since a version has to be new enough for its target too.
std::optional<PtxVersion> find_newest(Arch gpu) {
  constexpr int beyond_all = 20;
  for (PtxVersion version{beyond_all, 0}; version.major_version > 0; --version.major_version) {
    for (version.minor_version = beyond_all; version.minor_version >= 0; --version.minor_version) {
      if (load(version, gpu) == 0) return version;
    }
  }
  return std::nullopt;
}

bool compiles_for(PtxVersion version, Arch target) {
  constexpr int ptx_input = 1;
  int target_option = 9;  // CU_JIT_TARGET
                          // CU_COMPUTE_ACCELERATED_TARGET_BASE and CU_COMPUTE_FAMILY_TARGET_BASE.
  const uintptr_t base = target.suffix == Arch::Suffix::specific ? 0x10000
                         : target.suffix == Arch::Suffix::family ? 0x20000
                                                                 : 0;
  uintptr_t value = base + static_cast<uintptr_t>(target.number);
  void* link = nullptr;
  if (call_cuda("cuLinkCreate_v2", 1, &target_option, &value, &link) != 0) return false;
  const std::string ptx = empty_kernel(version, target);
  const int result = call_cuda("cuLinkAddData_v2", link, ptx_input, ptx.c_str(), ptx.size() + 1,
                               "trial", 0, nullptr, nullptr);
  call_cuda("cuLinkDestroy", link);
  return result == 0;
}

std::string list_targets(PtxVersion version) {
  constexpr int oldest = 30;
  constexpr int beyond_all = 200;
  std::string names;
  for (int number = oldest; number < beyond_all; ++number) {
    for (const Arch::Suffix suffix :
         {Arch::Suffix::none, Arch::Suffix::specific, Arch::Suffix::family}) {
      if (compiles_for(version, {number, suffix})) {
        names += cuda::to_string(Arch{number, suffix}) + ' ';
      } else if (suffix == Arch::Suffix::none) {
        break;
      }
    }
  }
  return names;
}

std::string ptx_trial(bool with_targets) {
  prepare_trial();
  int result = call_cuda("cuInit", 0);
  if (result == 0) result = make_context();
  const std::vector<Gpu> gpus = parse_gpus(list_gpus());
  if (result != 0 || gpus.empty()) return std::to_string(result);
  const Arch gpu = gpus.front().arch;
  const auto newest = find_newest(gpu);
  if (!newest) return std::to_string(load({7, 0}, gpu));
  return format("0 {} {} {}", cuda::to_string(*newest),
                load({newest->major_version, newest->minor_version + 1}, gpu),
                with_targets ? list_targets(*newest) : "");
}

// Empty unless this process has loaded such a file.
std::string loaded_file(bool (*is_wanted)(std::string_view path)) {
  for (const os::Mapping& mapping : os::file_mappings_of(os::own_pid())) {
    if (is_wanted(mapping.path)) return mapping.path;
  }
  return "";
}

std::string ptx_trial_with_files(bool with_targets) {
  const std::string answer = ptx_trial(with_targets);
  return format("{}\n{}\n{}", answer, loaded_file(image::is_ptx_compiler),
                loaded_file(is_behind_wsl_shim));
}

}  // namespace

StartTrial try_start() {
  const std::string answer =
      os::run_in_helper(start_once, patience).value_or(std::to_string(helper_died));
  std::string_view rest = answer;
  std::string_view numbers = next_field(rest, '\n');
  return {next_number(numbers),
          next_number(numbers),
          Nanos(next_number<int64_t>(numbers)),
          Nanos(next_number<int64_t>(numbers)),
          next_number(numbers),
          std::string(next_field(rest, '\n')),
          std::string(next_field(rest, '\n')),
          parse_gpus(rest)};
}

PtxTrial try_ptx(bool with_targets) {
  const std::string answer =
      os::run_in_helper([=] { return ptx_trial_with_files(with_targets); }, patience)
          .value_or(std::to_string(helper_died));
  std::string_view lines = answer;
  std::string_view rest = next_field(lines, '\n');
  PtxTrial trial{.result = next_number(rest),
                 .compiler = std::string(next_field(lines, '\n')),
                 .wsl_driver = std::string(lines)};
  std::string_view word = next_field(rest, ' ');
  trial.newest = cuda::consume_ptx_version(word);
  trial.result_of_next = next_number(rest);
  while (!rest.empty()) {
    word = next_field(rest, ' ');
    if (const auto target = cuda::consume_arch(word)) trial.targets.push_back(*target);
  }
  return trial;
}

bool compile_empty_kernel(const std::string& path, bool may_make_context) {
  clear_steering_variables();
  // Once it is loaded, its soname leads to it.
  if (!os::SharedLibrary(path).is_loaded() || (!may_make_context && !loads_without_context()))
    return false;
  // Every driver since CUDA 9 reads this PTX, for every GPU since Maxwell.
  return call_cuda("cuInit", 0) == 0 && load_and_unload(empty_kernel({6, 0}, {50}).c_str()) == 0;
}

}  // namespace jitprobe::driver
