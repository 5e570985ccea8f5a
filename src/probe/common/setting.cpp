#include "probe/common/setting.h"

#include "cuda/frameworks/variables.h"
#include "cuda/variables/names.h"
#include "cuda/variables/ranks.h"
#include "os/clock.h"
#include "probe/common/gpu_use.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "support/host.h"

namespace jitprobe::probe {
namespace {

void add_variables(MaskedList& list, bool (*is_wanted)(std::string_view name)) {
  for (char** slot = target_environment(); slot != nullptr && *slot != nullptr; ++slot) {
    std::string_view value = *slot;
    if (is_wanted(next_field(value, '=')) && !value.ends_with(JITPROBE_CUPTI_PROBE))
      list.add(*slot);
  }
}

}  // namespace

void emit_setting(std::string_view importing) {
  char** environment = target_environment();
  MaskedList variables;
  add_variables(variables, variable::belongs_in_trace);
  Buffer cache;
  Buffer obstacle;
  Buffer tracer;
  append_debugger(tracer);
  const int error = find_cache(environment, cache, obstacle);
  trace::Setting setting{.time = os::now(),
                         .driver = driver_path(),
                         .variables = variables.list(),
                         .cache = cache.view(),
                         .cache_errno = error,
                         .cache_obstacle = error == 0 ? "" : obstacle.view(),
                         .tracer = tracer.view(),
                         .rank = variable::find_rank([environment](std::string_view name) {
                           return value_of(environment, name);
                         }),
                         .importing = importing};
  if constexpr (!on_windows) {
    setting.address_limit = address_limit();
    setting.memlock_limit = memlock_limit();
  }
  emit(setting);
}

void emit_compiler_setting(std::string_view folder, trace::TextList arguments) {
  MaskedList variables;
  add_variables(variables, steers_framework_cache);
  emit(trace::CompilerSetting{
      .variables = variables.list(), .folder = folder, .arguments = arguments});
}

bool emit_devices() {
  // From cuda.h, which the loader source is built without.
  constexpr int capability_major_attribute = 75;
  constexpr int capability_minor_attribute = 76;
  constexpr int eager_loading_mode = 1;

  int count = 0;
  int cuda_version = 0;
  int loading_mode = 0;
  if (!ask_driver("cuDeviceGetCount", &count)) return false;
  sees_several_gpus = count > 1;
  ask_driver("cuDriverGetVersion", &cuda_version);
  ask_driver("cuModuleGetLoadingMode", &loading_mode);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int major_version = 0;
    int minor_version = 0;
    std::array<char, 128> name{};
    if (!ask_driver("cuDeviceGet", &device, ordinal) ||
        !ask_driver("cuDeviceGetAttribute", &major_version, capability_major_attribute, device) ||
        !ask_driver("cuDeviceGetAttribute", &minor_version, capability_minor_attribute, device)) {
      continue;
    }
    ask_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    emit(trace::Device{.ordinal = ordinal,
                       .name = name.data(),
                       .capability = major_version * 10 + minor_version,
                       .cuda_version = cuda_version,
                       .eager = loading_mode == eager_loading_mode});
  }
  return true;
}

}  // namespace jitprobe::probe
