#include "probe/common/gpu_use.h"

#include <bit>

#include "probe/common/objects.h"

namespace jitprobe::probe {
namespace {

constexpr int most_gpus = 64;

// A bit for each GPU.
std::atomic<uint64_t> with_context{0};
std::atomic<uint64_t> with_launch{0};
std::atomic<int (*)(int*)> get_current_gpu{nullptr};

bool retains_primary(const WatchedCall& call) { return call.name == "cuDevicePrimaryCtxRetain"; }

int current_gpu() {
  const KeptErrno kept_errno;
  int gpu = -1;
  const auto get = get_current_gpu.load();
  return get != nullptr && get(&gpu) == 0 ? gpu : -1;
}

// Returns whether the GPU is new to the set.
bool add(std::atomic<uint64_t>& gpus, int gpu) {
  if (gpu < 0 || gpu >= most_gpus) return false;
  const uint64_t bit = uint64_t{1} << static_cast<unsigned>(gpu);
  return (gpus & bit) == 0 && (gpus.fetch_or(bit) & bit) == 0;
}

}  // namespace

bool will_make_context(const WatchedCall& call, int device) {
  if (!retains_primary(call)) return call.name == "cuCtxCreate";
  unsigned flags = 0;
  int is_active = 0;
  return ask_driver("cuDevicePrimaryCtxGetState", device, &flags, &is_active) && is_active == 0;
}

int note_new_context(const WatchedCall& call, int device) {
  get_current_gpu = reinterpret_cast<int (*)(int*)>(driver_symbol("cuCtxGetDevice"));
  // Each version of cuCtxCreate takes the GPU in another place, but all make the context current.
  const int gpu = retains_primary(call) ? device : current_gpu();
  add(with_context, gpu);
  launches::uses_several_gpus = std::popcount(with_context.load()) > 1;
  // A kernel is loaded anew in each context.
  forget_launches();
  return gpu + 1;
}

int note_launch(uintptr_t kernel) {
  launches::table.put(launches::key_of(kernel), launches::generation);
  const int gpu = current_gpu();
  return add(with_launch, gpu) ? gpu + 1 : 0;
}

int current_gpu_among_several() { return sees_several_gpus ? current_gpu() + 1 : 0; }

void forget_launches() { ++launches::generation; }

void forget_launches_of(uintptr_t kernel) { launches::table.put(launches::key_of(kernel), 0); }

bool an_extra_context_is_unused() {
  return launches::uses_several_gpus && (with_context & ~with_launch) != 0;
}

uintptr_t launches::key_on_current_gpu(uintptr_t kernel) {
  constexpr unsigned unused_address_bits = 56;
  return kernel ^ (static_cast<uintptr_t>(current_gpu()) << unused_address_bits);
}

}  // namespace jitprobe::probe
