#include "probe/cupti/api.h"

#include "probe/cupti/system.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

CuptiApi api{};

}  // namespace

const CuptiApi& cupti() { return api; }

bool load_cupti(const char* path, Buffer& problem) {
  void* library = load_library(path);
  const auto bind = [library]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(library_function(library, name));
    return function != nullptr;
  };
  if (library != nullptr && bind(api.subscribe, "cuptiSubscribe") &&
      bind(api.unsubscribe, "cuptiUnsubscribe") &&
      bind(api.enable_callback, "cuptiEnableCallback") &&
      bind(api.get_callback_name, "cuptiGetCallbackName") &&
      bind(api.get_result_string, "cuptiGetResultString") &&
      bind(api.enable_activity, "cuptiActivityEnable") &&
      bind(api.disable_activity, "cuptiActivityDisable") &&
      bind(api.register_buffers, "cuptiActivityRegisterCallbacks") &&
      bind(api.register_clock, "cuptiActivityRegisterTimestampCallback") &&
      bind(api.next_record, "cuptiActivityGetNextRecord") &&
      bind(api.flush, "cuptiActivityFlushAll")) {
    return true;
  }
  append_load_error(problem);
  return false;
}

bool check(CUptiResult result, std::string_view step, Buffer& problem) {
  if (result == CUPTI_SUCCESS) return true;
  const char* name = nullptr;
  problem.append(step);
  problem.append(" failed with ");
  if (api.get_result_string(result, &name) == CUPTI_SUCCESS && name != nullptr) {
    problem.append(name);
  } else {
    append_number(problem, static_cast<int>(result));
  }
  return false;
}

}  // namespace jitprobe::probe
