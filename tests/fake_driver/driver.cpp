// Stands in for libcuda and nvcuda.dll, with the habits that were measured on driver 580.
//
// An image that is text is PTX, and compiles for as long as its "// compile_ms=N" comment says;
// "fails_with=N" and "crash=1" there make that fail.
// Any other is machine code. FAKE_INIT_MS and FAKE_INIT_ERROR steer cuInit, and FAKE_GPUS is the
// number of GPUs. FAKE_HIDES names what a later driver might do in another way: "compiler", "cache"
// or both. FAKE_KERNEL_MS is how long the first use of a kernel takes. FAKE_CUDA_VERSION is the
// newest CUDA that it supports. Its GPU has 1 GiB free of 4. Pinning and copying take 1 ms for each
// MiB, and a stream takes as many milliseconds to finish as its handle says. FAKE_CAPABILITY is 90
// unless it is set. Tile IR takes FAKE_COMPILE_MS, in no library that the probe watches. If
// that is set, a fat binary in memory with no machine code compiles for as long.
//
// FAKE_CAPABILITY may list one for each GPU. cuInit takes FAKE_GPU_INIT_MS more for each that
// CUDA_VISIBLE_DEVICES leaves. A fat binary whose PTX is not packed is judged for the current GPU.
// With FAKE_OTHER_LAYOUT, the cache's entries are in a layout that jitprobe does not know. With
// FAKE_DEBUGGED it loads no injection, as under cuda-gdb.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "../fat_binary_entries.h"
#include "hooks.h"
#include "libraries.h"

FakeHooks fake_hooks{};

namespace {

std::atomic<uint32_t> calls{0};
thread_local uint32_t correlation = 0;
std::atomic<uintptr_t> modules{0};
std::atomic<bool> has_unused_kernel{false};
std::atomic<int> current_gpu{0};
std::atomic<int> pid_at_init{0};
std::atomic<bool> is_initialised{false};
constexpr uint64_t free_bytes = uint64_t{1} << 30U;
std::array<std::atomic<bool>, 8> has_primary_context{};

long number_in(const char* variable, long otherwise = 0) {
  const char* value = std::getenv(variable);
  return value == nullptr ? otherwise : std::strtol(value, nullptr, 10);
}

std::vector<int> numbers_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value == nullptr ? "" : value);
  std::vector<int> numbers;
  for (int number = 0; list >> number; list.ignore()) numbers.push_back(number);
  return numbers;
}

// The capability of each GPU that the process sees. Only a machine of several hides any.
std::vector<int> visible_gpus() {
  std::vector<int> all = numbers_in("FAKE_CAPABILITY");
  all.resize(static_cast<size_t>(number_in("FAKE_GPUS", 1)), all.empty() ? 90 : all.back());
  std::vector<int> chosen = numbers_in("CUDA_VISIBLE_DEVICES");
  if (all.size() < 2 || chosen.empty()) return all;
  for (int& gpu : chosen) gpu = all.at(static_cast<size_t>(gpu));
  return chosen;
}

int capability_of(int gpu) { return visible_gpus().at(static_cast<size_t>(gpu)); }

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

void wait_ms(long count) { std::this_thread::sleep_for(std::chrono::milliseconds(count)); }

bool hides(std::string_view part) {
  const char* value = std::getenv("FAKE_HIDES");
  return value != nullptr && std::string_view(value).find(part) != std::string_view::npos;
}

FILE* open_in_cache(const std::string& path, const char* mode) {
  return hides("cache") ? std::freopen(path.c_str(), mode, std::tmpfile())
                        : std::fopen(path.c_str(), mode);
}

template <class Body>
int traced(const char* name, std::array<const void*, 3> arguments, Body body) {
  correlation = ++calls;
  int result = 0;
  if (fake_hooks.call != nullptr)
    fake_hooks.call(name, true, arguments.data(), &result, correlation);
  result = body();
  if (fake_hooks.call != nullptr)
    fake_hooks.call(name, false, arguments.data(), &result, correlation);
  return result;
}

void record(FakeJit operation, uint64_t start, const char* path) {
  if (fake_hooks.jit != nullptr) fake_hooks.jit(operation, start, now(), correlation, path);
}

std::string cache_folder() {
  if (number_in("CUDA_CACHE_DISABLE") == 1) return "";
  const char* chosen = std::getenv("CUDA_CACHE_PATH");
#ifdef _WIN32
  const char* home = std::getenv("APPDATA");
  constexpr const char* below_home = "/NVIDIA/ComputeCache";
#else
  const char* home = std::getenv("HOME");
  constexpr const char* below_home = "/.nv/ComputeCache";
#endif
  std::string folder = chosen != nullptr ? chosen : "";
  if (chosen == nullptr && home != nullptr) folder = std::string(home) + below_home;
  if (!std::filesystem::path(folder).is_absolute()) return "";
  std::error_code error;
  std::filesystem::create_directories(folder + "/0/0", error);
  return std::ofstream(folder + "/index", std::ios::app) ? folder : "";
}

bool try_to_lock([[maybe_unused]] FILE* index) {
#ifdef _WIN32
  return true;
#else
  struct flock lock {};
  lock.l_type = F_WRLCK;
  return fcntl(fileno(index), F_SETLK, &lock) == 0;
#endif
}

// One use of the cache: its index is open and locked throughout.
template <class Use>
void with_index(const std::string& folder, Use use) {
  FILE* index = folder.empty() ? nullptr : open_in_cache(folder + "/index", "rb+");
  if (index == nullptr) return;
  int tries_left = 20;
  for (; tries_left > 0 && !try_to_lock(index); --tries_left) wait_ms(10);
  if (tries_left > 0) use();
  std::fclose(index);
}

// In the real layout. FAKE_BUILD stands for another driver's build.
std::string cache_entry(const std::string& ptx) {
  const char* build = std::getenv("FAKE_BUILD");
  const std::string key = (build == nullptr ? "Jul  7 202612:14:08" : build) +
                          ("HOST64sm_" + std::to_string(capability_of(current_gpu)) + ptx);
  const std::array<uint64_t, 3> sizes{key.size(), 0, 0};
  return std::string(number_in("FAKE_OTHER_LAYOUT") == 1 ? "B\0\0\0" : "A\0\0\0", 4)
             .append(reinterpret_cast<const char*>(sizes.data()), sizeof sizes) +
         key;
}

int number_after(const std::string& label, const std::string& text) {
  const size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::stoi(text.substr(at + label.size()));
}

int load(void** module, const std::string& image) {
  *module = reinterpret_cast<void*>(++modules * 64);
  has_unused_kernel = true;
  if (image.starts_with("\x7FTileIR")) {
    if (number_in("CUDA_DISABLE_TILE_JIT") == 1) return 223;
    wait_ms(number_in("FAKE_COMPILE_MS"));
    return 0;
  }
  const bool forced = number_in("CUDA_FORCE_PTX_JIT") == 1;
  if (image.find(".target") == std::string::npos) return forced ? 209 : 0;

  const int major_version = number_after(".version ", image);
  const int minor_version = number_after(".version " + std::to_string(major_version) + ".", image);
  if (major_version * 100 + minor_version > number_in("FAKE_NEWEST_PTX", 900)) return 222;

  const std::string folder = cache_folder();
  const std::string content = cache_entry(image);
  const std::string entry = folder + "/0/0/" + std::to_string(std::hash<std::string>()(content));
  uint64_t start = now();
  FILE* cached = nullptr;
  with_index(forced ? "" : folder, [&] {
    cached = open_in_cache(entry, "rb");
    if (cached != nullptr) wait_ms(2);
  });
  if (cached != nullptr) {
    std::fclose(cached);
    record(FakeJit::cache_load, start, entry.c_str());
    return 0;
  }
  const bool forbidden = number_in("CUDA_DISABLE_PTX_JIT") == 1;
  if (!forbidden) {
    void* compiler = open_library(compiler_name);
    if (compiler == nullptr) return 221;
    const auto enter = reinterpret_cast<int (*)(int, ...)>(symbol_of(
        compiler, hides("compiler") ? "renamed_entry_point" : "__cuda_CallJitEntryPoint"));
    enter(11);
    enter(1, number_after("compile_ms=", image) + static_cast<int>(number_in("FAKE_COMPILE_MS")));
    if (number_after("crash=", image) != 0) _exit(1);
    if (number_after("fails_with=", image) != 0) return number_after("fails_with=", image);
  }
  record(FakeJit::compile, start, nullptr);
  if (forbidden || folder.empty()) return forbidden ? 223 : 0;
  start = now();
  with_index(folder, [&] {
    if (static_cast<long>(image.size()) > number_in("CUDA_CACHE_MAXSIZE", 1L << 30)) return;
    FILE* stored = open_in_cache(entry, "wb");
    if (stored == nullptr) return;
    std::fwrite(content.data(), 1, content.size(), stored);
    std::fclose(stored);
  });
  record(FakeJit::cache_store, start, entry.c_str());
  return 0;
}

bool is_fat_binary_of_ptx(const char* image) {
  return std::string_view(image).starts_with("\x50\xED\x55\xBA") &&
         std::ranges::all_of(entries_of(image), &FatBinaryEntry::is_ptx);
}

// Null unless it is a fat binary whose PTX was made for this driver, and is not packed.
const char* fake_ptx_in(const char* image) {
  if (!std::string_view(image).starts_with("\x50\xED\x55\xBA")) return nullptr;
  for (const FatBinaryEntry& entry : entries_of(image)) {
    if (entry.is_ptx() && std::string_view(entry.payload).starts_with(".version"))
      return entry.payload;
  }
  return nullptr;
}

bool has_machine_code(const char* container) {
  return std::ranges::any_of(entries_of(container), [](const FatBinaryEntry& entry) {
    return entry.is_cubin() && static_cast<int>(entry.architecture) == capability_of(current_gpu);
  });
}

int load_from_memory(void** module, const char* image) {
  if (const char* ptx = fake_ptx_in(image))
    return load(module, has_machine_code(image) && number_in("CUDA_FORCE_PTX_JIT") != 1 ? "" : ptx);
  const bool compiles = number_in("FAKE_COMPILE_MS") != 0 && is_fat_binary_of_ptx(image);
  return load(module, compiles ? ".version 8.0\n.target sm_75\n" : image);
}

int first_init() {
  pid_at_init = getpid();
  if (void* library = number_in("FAKE_DEBUGGED") == 1
                          ? nullptr
                          : open_library_named_in("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(symbol_of(library, "InitializeInjection"))();
  wait_ms(number_in("FAKE_INIT_MS", 10) +
          number_in("FAKE_GPU_INIT_MS") * static_cast<long>(visible_gpus().size()));
  const int error = static_cast<int>(number_in("FAKE_INIT_ERROR"));
  is_initialised = error == 0;
  if (error == 0 && fake_hooks.init_finished != nullptr) fake_hooks.init_finished();
  return error;
}

int use_kernel() {
  if (has_unused_kernel.exchange(false)) wait_ms(number_in("FAKE_KERNEL_MS"));
  return 0;
}

int answer(int* into, int value) {
  *into = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) {
  static const int result = first_init();
  return result;
}
int cuDriverGetVersion(int* version) {
  return answer(version, static_cast<int>(number_in("FAKE_CUDA_VERSION", 13000)));
}
int cuDeviceGetCount(int* count) {
  return is_initialised ? answer(count, static_cast<int>(visible_gpus().size())) : 3;
}
int cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = capability_of(device);
  // An H100's multiprocessors, and the threads of each.
  if (attribute == 16 || attribute == 39) return answer(value, attribute == 16 ? 132 : 2048);
  return answer(value, attribute == 75 ? capability / 10 : capability % 10);
}
int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, static_cast<size_t>(size), "Fake GPU");
  return 0;
}

int cuCtxGetDevice(int* device) { return answer(device, current_gpu); }
int cuDevicePrimaryCtxGetState(unsigned device, unsigned* /*flags*/, int* active) {
  return answer(active, has_primary_context.at(device) ? 1 : 0);
}
int cuDevicePrimaryCtxReset(unsigned device) {
  has_primary_context.at(device) = false;
  return 0;
}

// It also makes the context current, which spares the tests a call.
int cuDevicePrimaryCtxRetain(void** context, int device) {
  return traced("cuDevicePrimaryCtxRetain", {context, reinterpret_cast<void*>(intptr_t{device})},
                [device] {
                  current_gpu = device;
                  if (!has_primary_context.at(static_cast<size_t>(device)).exchange(true))
                    wait_ms(10);
                  return 0;
                });
}

int cuModuleLoadData(void** module, const char* image) {
  return traced("cuModuleLoadData", {module, image},
                [=] { return load_from_memory(module, image); });
}

int cuModuleLoad(void** module, const char* path) {
  return traced("cuModuleLoad", {module, path}, [=] {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    const std::string image = content.str();
    return image.size() > 64 && fake_ptx_in(image.c_str()) != nullptr
               ? load_from_memory(module, image.c_str())
               : load(module, image.substr(0, image.find('\0')));
  });
}

// The next module gets the same handle.
int cuModuleUnload(void* module) {
  return traced("cuModuleUnload", {module}, [] {
    --modules;
    return 0;
  });
}

int cuFuncSetAttribute(void* function, int /*attribute*/, int /*value*/) {
  return traced("cuFuncSetAttribute", {function}, use_kernel);
}

// As the old runtimes load a module: by no documented call. The PTX must not be compressed.
int fake_private_load(void** module, const char* const* wrapper) {
  const char* const volatile container = wrapper[1];
  uint64_t size = 0;
  std::memcpy(&size, container + 8, sizeof size);
  const std::string_view entries(container + 16, size);
  const int result = load(module, entries.substr(entries.find(".version")).data());
  return container == nullptr ? 1 : result;
}

int cuMemAlloc_v2(void** /*memory*/, uint64_t bytes) {
  if (pid_at_init != getpid()) return 3;
  return bytes > free_bytes ? 2 : 0;
}
int cuCtxGetLimit(uint64_t* value, int /*limit*/) {
  *value = static_cast<uint64_t>(number_in("FAKE_STACK_LIMIT", 1024));
  return 0;
}
int cuFuncGetAttribute(int* value, int /*attribute*/, void* /*function*/) {
  return answer(value, static_cast<int>(number_in("FAKE_KERNEL_STACK", 0)));
}
int cuFuncGetName(const char** name, void* /*function*/) {
  *name = "_Z4deepPi";
  return 0;
}
int cuMemGetInfo_v2(uint64_t* unused, uint64_t* total) {
  *unused = free_bytes;
  *total = 4 * free_bytes;
  return 0;
}

int cuMemHostAlloc(void** /*memory*/, uint64_t bytes, unsigned /*flags*/) {
  std::this_thread::sleep_for(std::chrono::milliseconds(bytes >> 20U));
  return 0;
}
int cuMemcpyHtoD_v2(void* /*to*/, void* /*from*/, uint64_t bytes) {
  std::this_thread::sleep_for(std::chrono::milliseconds(bytes >> 20U));
  return 0;
}
// These only succeed.
int cuMemCreate() { return 0; }
int cuMemMap() { return 0; }
int cuMemcpyPeer() { return 0; }
int cuMemcpyDtoDAsync_v2_ptsz() { return 0; }
int cuMemcpyBatchAsync() { return 0; }
int cuMemcpyWithAttributesAsync() { return 0; }
int cuMemcpy2D_v2() { return 0; }
int cuMemcpy3DPeerAsync() { return 0; }
int cuMemcpy3DBatchAsync_v2() { return 0; }
int cuMemcpyBatchAsync_v2(void* /*to*/, void* /*from*/, void* /*sizes*/, size_t /*count*/,
                          void* attributes) {
  return attributes == nullptr ? 1 : 0;
}
int cuStreamSynchronize(uint32_t stream) {
  std::this_thread::sleep_for(std::chrono::milliseconds(stream));
  return 0;
}
int cuStreamBeginCapture_v2(void* /*stream*/, int /*mode*/) { return 0; }
int cuStreamEndCapture(void* /*stream*/, void** /*graph*/) { return 0; }
int cuEventElapsedTime(float* /*time*/, void* /*start*/, void* /*end*/) { return 0; }

int cuCtxSetCurrent(void* /*context*/) { return 0; }

#ifndef OLD_DRIVER
// A library's handle is the result of loading it, which comes out at the first look-up.
int cuLibraryLoadData(intptr_t* library, const char* image) {
  void* module = nullptr;
  *library = load(&module, image);
  return 0;
}
int cuLibraryGetKernel(void** /*kernel*/, intptr_t library) {
  return library == 0 ? 500 : static_cast<int>(library);
}
#endif

// It links for sm_80, sm_90 and sm_90a.
int cuLinkCreate_v2(unsigned /*count*/, int* /*options*/, const uintptr_t* values) {
  return *values == 80 || *values == 90 || *values == 0x10000 + 90 ? 0 : 1;
}
int cuLinkAddData_v2() { return 0; }

int cuModuleGetFunction(void** function, char* module, const char* name) {
  return traced("cuModuleGetFunction", {function, module, name}, [=] {
    *function = module + 8;
    return 0;
  });
}

// Fails unless all eleven arguments arrive, the last five of them on the stack.
int cuLaunchKernel(void* function, unsigned a, unsigned b, unsigned c, unsigned d, unsigned e,
                   unsigned f, unsigned g, uintptr_t h, uintptr_t i, uintptr_t j) {
  const bool intact = std::array<uintptr_t, 10>{a, b, c, d, e, f, g, h, i, j} ==
                      std::array<uintptr_t, 10>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  static const bool lacks_stack = number_in("FAKE_KERNEL_STACK", 0) != 0;
  if (lacks_stack) return 2;
  return traced("cuLaunchKernel", {function}, [=] { return intact ? use_kernel() : 1; });
}

int cuGetProcAddress_v2(const char* name, void** function, int /*version*/, uint64_t /*flags*/,
                        int* /*status*/) {
  const bool is_itself = std::string_view(name) == "cuGetProcAddress";
  *function = symbol_of(library_holding(&calls), is_itself ? "cuGetProcAddress_v2" : name);
  return *function == nullptr ? 500 : 0;
}
}
// NOLINTEND(readability-identifier-naming)
