// The part of CUPTI that the probe uses, bound at run time.
#pragma once

#include <cupti.h>

#include "probe/common/buffer.h"

namespace jitprobe::probe {

struct CuptiApi {
  decltype(&cuptiSubscribe) subscribe;
  decltype(&cuptiUnsubscribe) unsubscribe;
  decltype(&cuptiEnableCallback) enable_callback;
  decltype(&cuptiGetCallbackName) get_callback_name;
  decltype(&cuptiGetResultString) get_result_string;
  decltype(&cuptiActivityEnable) enable_activity;
  decltype(&cuptiActivityDisable) disable_activity;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers;
  decltype(&cuptiActivityRegisterTimestampCallback) register_clock;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityFlushAll) flush;
};

// Valid once `load_cupti` has succeeded.
const CuptiApi& cupti();

// The library is never unloaded, since that crashes. On failure, `problem` says why.
bool load_cupti(const char* path, Buffer& problem);

// Whether `result` is success. If not, `problem` names the step and the error.
bool check(CUptiResult result, std::string_view step, Buffer& problem);

}  // namespace jitprobe::probe
