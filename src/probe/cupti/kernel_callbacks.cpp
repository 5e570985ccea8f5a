#include "probe/cupti/kernel_callbacks.h"

#include <atomic>
#include <span>

#include "probe/common/gpu_use.h"
#include "probe/cupti/api.h"

namespace jitprobe::probe {
namespace {

constexpr int repeats_until_settled = 1000;

// A `state` of 0 or more means that the callbacks are on, and counts the calls that keep them on.
// CUPTI lets one thread at a time switch.
constexpr int off = -1;
constexpr int switching = -2;
std::atomic<int> state{0};
std::atomic<int> repeats{0};

CUpti_SubscriberHandle own_subscriber = nullptr;
std::array<CUpti_CallbackId, 2 * max_watched_calls> ids{};
size_t id_count = 0;

void change(int from, int to) {
  if (state != from || !state.compare_exchange_strong(from, switching)) return;
  for (const CUpti_CallbackId id : std::span(ids.data(), id_count))
    cupti().enable_callback(to == off ? 0 : 1, own_subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  state = to;
}

}  // namespace

void add_kernel_callback(CUpti_SubscriberHandle owner, CUpti_CallbackId id) {
  own_subscriber = owner;
  if (id_count < ids.size()) ids[id_count++] = id;
}

void expect_new_kernels() {
  repeats = 0;
  change(off, 0);
}

void note_repeated_call() {
  // Whether a GPU's context is ever used shows only in its launches.
  if (++repeats >= repeats_until_settled && !an_extra_context_is_unused()) change(0, off);
}

bool hold_kernel_callbacks() {
  for (int holders = state; holders >= 0;) {
    if (state.compare_exchange_weak(holders, holders + 1)) return true;
  }
  return false;
}

void release_kernel_callbacks() { --state; }

}  // namespace jitprobe::probe
