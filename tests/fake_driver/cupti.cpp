// Stands in for libcupti. FAKE_CUPTI=busy refuses the subscription, as under compute-sanitizer;
// FAKE_CUPTI=silent accepts everything and then says nothing.
// FAKE_CUPTI=contrary calls each compile a cache hit.
#include <cupti.h>

#include <array>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "hooks.h"

namespace {

constexpr std::array<std::string_view, 8> call_names{"",
                                                     "cuDevicePrimaryCtxRetain",
                                                     "cuModuleLoadData",
                                                     "cuModuleLoad",
                                                     "cuModuleGetFunction",
                                                     "cuLaunchKernel",
                                                     "cuModuleUnload",
                                                     "cuFuncSetAttribute"};
std::array<bool, call_names.size()> enabled{};
CUpti_CallbackFunc subscriber = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
std::mutex records_lock;
std::vector<CUpti_ActivityJit> records;
std::deque<std::string> paths;

bool is_mode(std::string_view mode) {
  const char* value = std::getenv("FAKE_CUPTI");
  return value != nullptr && value == mode;
}

void on_call(const char* name, bool entering, const void* arguments, const int* result,
             uint32_t correlation) {
  for (CUpti_CallbackId id = 0; id < call_names.size(); ++id) {
    if (call_names[id] != name || !enabled[id]) continue;
    CUpti_CallbackData data{};
    data.callbackSite = entering ? CUPTI_API_ENTER : CUPTI_API_EXIT;
    data.functionParams = arguments;
    data.functionReturnValue = const_cast<int*>(result);
    data.correlationId = correlation;
    subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
}

void on_jit(FakeJit operation, uint64_t start, uint64_t end, uint32_t correlation,
            const char* path) {
  if (is_mode("contrary") && operation == FakeJit::cache_store) return;
  if (is_mode("contrary")) operation = FakeJit::cache_load;
  const std::lock_guard guard(records_lock);
  CUpti_ActivityJit record{};
  record.kind = CUPTI_ACTIVITY_KIND_JIT;
  record.jitOperationType = static_cast<CUpti_ActivityJitOperationType>(operation);
  record.start = start;
  record.end = end;
  record.correlationId = correlation;
  record.cachePath = path == nullptr ? nullptr : paths.emplace_back(path).c_str();
  records.push_back(record);
}

void on_init_finished() {
  subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, nullptr);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*user*/) {
  if (is_mode("busy") || subscriber != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber = callback;
  fake_hooks = is_mode("silent") ? FakeHooks{nullptr, nullptr, on_init_finished}
                                 : FakeHooks{on_call, on_jit, on_init_finished};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  fake_hooks = {};
  subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) enabled.at(id) = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, uint32_t id, const char** name) {
  if (id >= call_names.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = call_names[id].data();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind /*kind*/) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind /*kind*/) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc /*clock*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

// Each buffer holds one record.
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t /*used*/, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  const std::lock_guard guard(records_lock);
  for (const CUpti_ActivityJit& record : records) {
    uint8_t* buffer = nullptr;
    size_t size = 0;
    size_t most = 0;
    request_buffer(&buffer, &size, &most);
    std::memcpy(buffer, &record, sizeof record);
    complete_buffer(nullptr, 0, buffer, size, sizeof record);
  }
  records.clear();
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
