// Opens nested NVTX ranges on two threads, and prints what each took. In one of them it has the
// driver, real or fake, load the PTX file that it is given.
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

template <class... Arguments>
void driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  if (function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) != 0)
    std::exit(3);
}

template <class Body>
void timed(const char* name, Body body) {
  const auto start = Clock::now();
  body();
  std::printf("%s %f\n", name, std::chrono::duration<double>(Clock::now() - start).count());
}

template <class Body>
void in_range(const char* name, Body body) {
  timed((std::string("around-") + name).c_str(), [&] {
    std::printf("push-returns %d\n", nvtxRangePushA(name));
    timed(name, body);
    nvtxRangePop();
  });
}

void load(const char* path) {
  void* context = nullptr;
  void* module = nullptr;
  driver("cuInit", 0);
  driver("cuDevicePrimaryCtxRetain", &context, 0);
  driver("cuCtxSetCurrent", context);
  in_range("kernels", [&] { driver("cuModuleLoad", &module, path); });
}

void use_other_forms(const char* odd_name) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &attributes);
  nvtxRangePushW(L"wid\u00e9");
  nvtxRangePop();
  nvtxDomainRangePop(domain);
  nvtxRangePop();
  nvtxRangePushA(odd_name);
  std::this_thread::sleep_for(100ms);
  nvtxRangePop();
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  use_other_forms(argc > 2 ? argv[2] : nullptr);
  const nvtxRangeId_t whole = nvtxRangeStartA("whole");
  std::jthread reader([] {
    in_range("data", [] {
      std::this_thread::sleep_for(100ms);
      in_range("parse", [] { std::this_thread::sleep_for(200ms); });
    });
  });
  in_range("model", [&] { load(argv[1]); });
  reader.join();
  nvtxRangeEnd(whole);
  nvtxMarkA("ready");
  for (int step = 0; step < 100'000; ++step) {
    nvtxRangePushA("step");
    nvtxRangePop();
  }
  std::this_thread::sleep_for(300ms);
}
