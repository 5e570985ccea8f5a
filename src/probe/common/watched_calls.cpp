#include "probe/common/watched_calls.h"

#include "support/views.h"

namespace jitprobe::probe {
namespace {

using enum trace::Activity;
using trace::CallKind;

consteval WatchedCall allocation(std::string_view name, std::string_view signature,
                                 int version = 1) {
  return WatchedCall(name, checked_call, signature, version).timed(CallKind::alloc);
}

consteval WatchedCall timed_only(std::string_view name, CallKind kind, std::string_view signature,
                                 int version = 1) {
  return WatchedCall(name, timed_call, signature, version).timed(kind);
}

// The signatures are those of cuda.h, nvrtc.h, nvJitLink.h and nvvm.h.
constexpr auto watched_calls = std::to_array<WatchedCall>({
    {"cuGetProcAddress", address_lookup, "ppipp", 2},
    {"cuInit", driver_init, "i"},
    {"cuCtxCreate", context, "ppiii", 4},
    {"cuDevicePrimaryCtxRetain", context, "pi"},
    {"cuGreenCtxCreate", context, "ppii"},

    {"cuDriverGetVersion", checked_call, "p"},
    {"cuCtxGetCurrent", checked_call, "p"},
    allocation("cuMemAlloc", "pS", 2),
    allocation("cuMemAllocPitch", "ppSpi", 2),
    allocation("cuMemAllocAsync", "pSp"),
    allocation("cuMemAllocFromPoolAsync", "pSpp"),
    allocation("cuMemCreate", "pSpp"),

    timed_only("cuMemAllocManaged", CallKind::alloc, "pSi"),
    timed_only("cuMemSetAccess", CallKind::alloc, "pppp"),
    timed_only("cuMemFree", CallKind::alloc, "p", 2),
    timed_only("cuMemAllocHost", CallKind::pin, "pS", 2),
    timed_only("cuMemHostAlloc", CallKind::pin, "pSi"),
    timed_only("cuMemHostRegister", CallKind::pin, "pSi", 2),
    timed_only("cuMemcpyHtoD", CallKind::upload, "ppS", 2),
    timed_only("cuMemcpyHtoDAsync", CallKind::upload, "ppSp", 2),
    timed_only("cuMemcpyDtoH", CallKind::copy, "ppS", 2),
    timed_only("cuMemcpyDtoHAsync", CallKind::copy, "ppSp", 2),
    timed_only("cuMemcpy", CallKind::copy, "ppS"),
    timed_only("cuMemcpyAsync", CallKind::copy, "ppSp"),
    timed_only("cuMemcpy2DUnaligned", CallKind::copy, "p", 2),
    timed_only("cuMemcpy2DAsync", CallKind::copy, "pp", 2),
    timed_only("cuMemcpy3D", CallKind::copy, "p", 2),
    timed_only("cuMemcpy3DAsync", CallKind::copy, "pp", 2),
    timed_only("cuCtxSynchronize", CallKind::sync, "p", 2),
    timed_only("cuStreamSynchronize", CallKind::sync, "p"),
    timed_only("cuEventSynchronize", CallKind::sync, "p"),
    timed_only("cuEventElapsedTime", CallKind::timing, "ppp", 2),
    timed_only("cuStreamBeginCapture", CallKind::capture, "pi", 2),
    timed_only("cuStreamBeginCaptureToGraph", CallKind::capture, "pppppi"),
    timed_only("cuStreamEndCapture", CallKind::capture, "pp"),

    {"cuModuleLoad", module_load, "OF"},
    {"cuModuleLoadData", module_load, "OI"},
    {"cuModuleLoadDataEx", module_load, "OIipp"},
    {"cuModuleLoadFatBinary", module_load, "OI"},
    {"cuLibraryLoadData", module_load, "OIppippi"},
    {"cuLibraryLoadFromFile", module_load, "OFppippi"},
    {"cuLinkAddData", module_load, "piIppipp", 2},
    {"cuLinkAddFile", module_load, "piFipp", 2},
    {"cuLinkComplete", module_load, "ppp"},
    {"cuModuleUnload", module_unload, "p"},
    {"cuLibraryUnload", module_unload, "p"},

    // With lazy loading, any call that needs a module or a kernel may be the one that loads it.
    {"cuModuleGetFunction", module_use, "OHp"},
    {"cuModuleGetFunctionCount", module_use, "pH"},
    {"cuModuleEnumerateFunctions", module_use, "piH"},
    {"cuModuleGetGlobal", module_use, "ppHp", 2},
    {"cuModuleGetTexRef", module_use, "pHp"},
    {"cuModuleGetSurfRef", module_use, "pHp"},
    {"cuLibraryGetKernel", module_use, "OHp"},
    {"cuLibraryGetKernelCount", module_use, "pH"},
    {"cuLibraryEnumerateKernels", module_use, "piH"},
    {"cuLibraryGetModule", module_use, "OH"},
    {"cuLibraryGetGlobal", module_use, "ppHp"},
    {"cuLibraryGetManaged", module_use, "ppHp"},
    {"cuLibraryGetUnifiedFunction", module_use, "pHp"},
    {"cuKernelGetFunction", module_use, "OH"},
    {"cuKernelGetAttribute", module_use, "piHi"},
    {"cuKernelSetAttribute", module_use, "iiHi"},
    {"cuKernelSetCacheConfig", module_use, "Hii"},
    {"cuKernelGetParamInfo", module_use, "Hppp"},
    {"cuFuncLoad", module_use, "H"},
    {"cuFuncGetAttribute", module_use, "piH"},
    {"cuFuncSetAttribute", module_use, "Hii"},
    {"cuFuncSetCacheConfig", module_use, "Hi"},
    {"cuFuncSetSharedMemConfig", module_use, "Hi"},
    {"cuFuncGetParamInfo", module_use, "Hppp"},
    {"cuFuncSetBlockShape", module_use, "Hiii"},
    {"cuFuncSetSharedSize", module_use, "Hi"},
    {"cuParamSetSize", module_use, "Hi"},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", module_use, "pHip"},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", module_use, "pHipi"},
    {"cuOccupancyMaxPotentialBlockSize", module_use, "ppHppi"},
    {"cuOccupancyMaxPotentialBlockSizeWithFlags", module_use, "ppHppii"},
    {"cuOccupancyAvailableDynamicSMemPerBlock", module_use, "pHii"},
    {"cuOccupancyMaxPotentialClusterSize", module_use, "pHp"},
    {"cuOccupancyMaxActiveClusters", module_use, "pHp"},

    {"cuGraphAddKernelNode", graph_setup, "ppppp", 2},
    {"cuGraphAddNode", graph_setup, "pppppp", 2},
    {"cuGraphKernelNodeSetParams", graph_setup, "pp", 2},
    {"cuGraphNodeSetParams", graph_setup, "pp"},
    {"cuGraphExecKernelNodeSetParams", graph_setup, "ppp", 2},
    {"cuGraphExecNodeSetParams", graph_setup, "ppp"},
    {"cuGraphExecUpdate", graph_setup, "pppp", 2},
    {"cuGraphInstantiate", graph_setup, "Opppp", 2},
    {"cuGraphInstantiateWithFlags", graph_setup, "Opp"},
    {"cuGraphInstantiateWithParams", graph_setup, "Opp"},
    {"cuGraphUpload", graph_setup, "pp"},

    {"cuLaunchKernel", launch, "Hiiiiiiippp"},
    {"cuLaunchKernelEx", launch, "pHpp"},
    {"cuLaunchCooperativeKernel", launch, "Hiiiiiiipp"},
    {"cuLaunchCooperativeKernelMultiDevice", launch, "Hii"},  // Its list stands for its kernels.
    {"cuLaunch", launch, "H"},
    {"cuLaunchGrid", launch, "Hii"},
    {"cuLaunchGridAsync", launch, "Hiip"},
    {"cuGraphLaunch", launch, "Hp"},

    // Undocumented: how the driver enters libnvidia-ptxjitcompiler. The rest is variadic.
    {"__cuda_CallJitEntryPoint", compiler_call, "i"},

    {"nvrtcCreateProgram", runtime_compile, "OpNipp"},
    {"nvrtcCompileProgram", runtime_compile, "pip"},
    {"nvJitLinkCreate", runtime_compile, "Oip"},
    {"nvJitLinkAddData", runtime_compile, "pippN"},
    {"nvJitLinkAddFile", runtime_compile, "piN"},
    {"nvJitLinkComplete", runtime_compile, "p"},
    {"nvvmCreateProgram", runtime_compile, "O"},
    {"nvvmAddModuleToProgram", runtime_compile, "pppN"},
    {"nvvmVerifyProgram", runtime_compile, "pip"},
    {"nvvmCompileProgram", runtime_compile, "pip"},
});
static_assert(watched_calls.size() <= max_watched_calls);

}  // namespace

CallVersion find_watched_call(std::string_view symbol) {
  // nvJitLink's functions are exported once for each release, as __nvJitLinkCreate_12_4.
  if (symbol.starts_with("__nvJitLink")) symbol.remove_prefix(2);
  const std::string_view name = symbol.starts_with("__") ? symbol : first(symbol, symbol.find('_'));
  const auto* call = std::ranges::find(watched_calls, name, &WatchedCall::name);
  if (call == watched_calls.end()) return {};
  std::string_view suffix = after(symbol, name.size());
  return {call, consume(suffix, "_v") ? consume_number<int>(suffix).value_or(1) : 1};
}

size_t index_of(const WatchedCall& call) {
  return static_cast<size_t>(&call - watched_calls.data());
}

}  // namespace jitprobe::probe
