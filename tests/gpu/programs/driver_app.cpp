// A driver-API program: driver_app CALL FILE KERNEL loads FILE through CALL and launches KERNEL.
// With "attribute", "occupancy" or "graph" for CALL, it loads a library before there is a context,
// and that is the first use of the kernel.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

namespace {

void check(CUresult result, const char* step) {
  if (result == CUDA_SUCCESS) return;
  std::printf("%s failed %d\n", step, result);
  std::exit(3);
}

CUmodule link(const std::string& call, const char* path, std::string& image) {
  CUlinkState state = nullptr;
  check(cuLinkCreate(0, nullptr, nullptr, &state), "link");
  check(call == "cuLinkAddFile" ? cuLinkAddFile(state, CU_JIT_INPUT_PTX, path, 0, nullptr, nullptr)
                                : cuLinkAddData(state, CU_JIT_INPUT_PTX, image.data(),
                                                image.size() + 1, "input", 0, nullptr, nullptr),
        "load");
  void* cubin = nullptr;
  size_t size = 0;
  check(cuLinkComplete(state, &cubin, &size), "link");
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, cubin), "load");
  return module;
}

CUfunction load_library(const std::string& call, const char* path, const std::string& image,
                        const char* name) {
  CUlibrary library = nullptr;
  check(call == "cuLibraryLoadData"
            ? cuLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0)
            : cuLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load");
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  check(cuLibraryGetKernel(&kernel, library, name), "load");
  check(cuKernelGetFunction(&function, kernel), "load");
  return function;
}

CUfunction load(const std::string& call, const char* path, const char* name) {
  std::ifstream file(path, std::ios::binary);
  std::string image(std::istreambuf_iterator<char>(file), {});
  if (call.find("cuLibrary") == 0) return load_library(call, path, image, name);
  CUmodule module = nullptr;
  if (call == "cuModuleLoad") {
    check(cuModuleLoad(&module, path), "load");
  } else if (call == "cuModuleLoadData") {
    check(cuModuleLoadData(&module, image.data()), "load");
  } else if (call == "cuModuleLoadDataEx") {
    check(cuModuleLoadDataEx(&module, image.data(), 0, nullptr, nullptr), "load");
  } else if (call == "cuModuleLoadFatBinary") {
    check(cuModuleLoadFatBinary(&module, image.data()), "load");
  } else {
    module = link(call, path, image);
  }
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, name), "load");
  return function;
}

void use_first(const std::string& use, CUkernel kernel) {
  auto* const function = reinterpret_cast<CUfunction>(kernel);
  if (use == "attribute") {
    check(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024, kernel, 0),
          "use");
  } else if (use == "occupancy") {
    int grid = 0;
    int block = 0;
    check(cuOccupancyMaxPotentialBlockSizeWithFlags(&grid, &block, function, nullptr, 0, 0, 0),
          "use");
  } else {
    float* values = nullptr;
    void* arguments[] = {&values};
    const CUDA_KERNEL_NODE_PARAMS parameters{nullptr, 1, 1,         1,       1,      1,
                                             1,       0, arguments, nullptr, kernel, nullptr};
    CUgraph graph = nullptr;
    CUgraphNode node = nullptr;
    CUgraphExec runnable = nullptr;
    check(cuGraphCreate(&graph, 0), "use");
    check(cuGraphAddKernelNode(&node, graph, nullptr, 0, &parameters), "use");
    check(cuGraphInstantiate(&runnable, graph, 0), "use");
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  CUcontext context = nullptr;
  check(cuInit(0), "init");
  const bool is_lazy = argv[1][0] != 'c';
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  if (is_lazy) {
    check(cuLibraryLoadFromFile(&library, argv[2], nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load");
    check(cuLibraryGetKernel(&kernel, library, argv[3]), "load");
  }
  check(cuDevicePrimaryCtxRetain(&context, 0), "context");
  check(cuCtxSetCurrent(context), "context");
  if (is_lazy) use_first(argv[1], kernel);
  CUfunction function =
      is_lazy ? reinterpret_cast<CUfunction>(kernel) : load(argv[1], argv[2], argv[3]);
  float* values = nullptr;
  void* arguments[] = {&values};
  check(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr), "launch");
  check(cuCtxSynchronize(), "launch");
  std::puts("done");
}
