#include "probe/loader/gpu_use.h"

#include <bit>

#include "probe/common/process_view.h"

namespace jitprobe::probe {
namespace {

constexpr int most_gpus = 64;

// A bit for each GPU.
std::atomic<uint64_t> with_context{0};
std::atomic<uint64_t> with_launch{0};
std::atomic<int (*)(int*)> get_current_gpu{nullptr};

bool retains_primary(const WatchedCall& call) { return call.name == "cuDevicePrimaryCtxRetain"; }

int current_gpu() {
  int gpu = -1;
  const auto get = get_current_gpu.load();
  return get != nullptr && get(&gpu) == 0 ? gpu : -1;
}

// Returns whether the GPU is new to the set.
bool add(std::atomic<uint64_t>& gpus, int gpu) {
  if (gpu < 0 || gpu >= most_gpus) return false;
  const uint64_t bit = uint64_t{1} << static_cast<unsigned>(gpu);
  if ((gpus & bit) != 0 || (gpus.fetch_or(bit) & bit) != 0) return false;
  an_extra_context_is_unused =
      std::popcount(with_context.load()) > 1 && (with_context & ~with_launch) != 0;
  return true;
}

}  // namespace

bool will_make_context(const WatchedCall& call, const uintptr_t* arguments) {
  if (!retains_primary(call)) return call.name == "cuCtxCreate";
  unsigned flags = 0;
  int is_active = 0;
  return ask_driver("cuDevicePrimaryCtxGetState", static_cast<int>(arguments[1]), &flags,
                    &is_active) &&
         is_active == 0;
}

int note_new_context(const WatchedCall& call, const uintptr_t* arguments) {
  get_current_gpu = reinterpret_cast<int (*)(int*)>(driver_symbol("cuCtxGetDevice"));
  // Each version of cuCtxCreate takes the GPU in another place, but all make the context current.
  const int gpu = retains_primary(call) ? static_cast<int>(arguments[1]) : current_gpu();
  add(with_context, gpu);
  return gpu + 1;
}

int note_launch() {
  const int gpu = current_gpu();
  return add(with_launch, gpu) ? gpu + 1 : 0;
}

}  // namespace jitprobe::probe
