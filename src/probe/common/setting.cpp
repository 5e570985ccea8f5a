#include "probe/common/setting.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "cuda/cache/obstacle.h"
#include "cuda/frameworks/variables.h"
#include "cuda/variables/names.h"
#include "cuda/variables/ranks.h"
#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

void add_variables(MaskedList& list, bool (*is_wanted)(std::string_view name)) {
  for (char** slot = target_environment(); slot != nullptr && *slot != nullptr; ++slot) {
    std::string_view value = *slot;
    if (is_wanted(next_field(value, '=')) && base_name(value) != JITPROBE_CUPTI_PROBE)
      list.add(*slot);
  }
}

void append_cache_folder(Buffer& out, char** environment) {
  const bool chosen = find_variable(environment, variable::cache_path) != nullptr;
  cache::append_folder(
      out, chosen ? std::optional(value_of(environment, variable::cache_path)) : std::nullopt,
      value_of(environment, variable::home));
}

void append_tracer(Buffer& out) {
  Buffer status;
  File("/proc/self/status", O_RDONLY).read_all(status);
  constexpr std::string_view label = "\nTracerPid:\t";
  std::string_view rest = after(after(status.view(), status.view().find(label)), label.size());
  const int tracer = consume_number<int>(rest).value_or(0);
  if (tracer == 0) return;
  Buffer link;
  link.append("/proc/");
  append_number(link, tracer);
  link.append("/exe");
  append_link_target(out, link.c_str());
  if (out.view().empty()) out.append("an unknown tracer");
}

// Zero for none.
uint64_t limit_of(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? 0 : limit.rlim_cur;
}

}  // namespace

void emit_setting(std::string_view importing) {
  char** environment = target_environment();
  MaskedList variables;
  add_variables(variables, variable::belongs_in_trace);
  Buffer cache;
  Buffer obstacle;
  Buffer tracer;
  append_cache_folder(cache, environment);
  append_tracer(tracer);
  const int error = cache.view().empty() ? 0 : cache::find_obstacle(cache.view(), obstacle);
  emit(trace::Setting{.time = os::now(),
                      .driver = driver_path(),
                      .variables = variables.list(),
                      .cache = cache.view(),
                      .cache_errno = error,
                      .cache_obstacle = error == 0 ? "" : obstacle.view(),
                      .tracer = tracer.view(),
                      .rank = variable::find_rank([environment](std::string_view name) {
                        return value_of(environment, name);
                      }),
                      .importing = importing,
                      .address_limit = limit_of(RLIMIT_AS),
                      .memlock_limit = limit_of(RLIMIT_MEMLOCK)});
}

void emit_compiler_setting(std::string_view folder, trace::TextList arguments) {
  MaskedList variables;
  add_variables(variables, steers_framework_cache);
  emit(trace::CompilerSetting{
      .variables = variables.list(), .folder = folder, .arguments = arguments});
}

void emit_devices() {
  // From cuda.h, which the loader source is built without.
  constexpr int capability_major_attribute = 75;
  constexpr int capability_minor_attribute = 76;
  constexpr int eager_loading_mode = 1;

  int count = 0;
  int cuda_version = 0;
  int loading_mode = 0;
  ask_driver("cuDeviceGetCount", &count);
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
}

}  // namespace jitprobe::probe
