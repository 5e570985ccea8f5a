#include "probe/loader/wrappers.h"

#include <unistd.h>

#include <numeric>

#include "cuda/driver/errors.h"
#include "cuda/variables/names.h"
#include "os/process/child.h"
#include "probe/common/sink.h"
#include "probe/loader/timed_calls.h"
#include "record/new_recording.h"

namespace jitprobe::probe {
namespace {

// Stands for a function of the driver's. It takes words, as the wrappers pass them on.
template <class Positions>
struct FakeCall;

template <size_t... position>
struct FakeCall<std::index_sequence<position...>> {
  using Words = std::array<uintptr_t, sizeof...(position)>;
  static inline Words received{};
  static inline uintptr_t result = 0;

  // A wrapper belongs to one function, so each watched call needs a function of its own.
  template <int identity>
  static uintptr_t function(decltype(position)... words) {
    received = {words...};
    return result;
  }

  template <int identity = 0>
  static uintptr_t call(std::string_view symbol, const Words& words) {
    const uintptr_t bound =
        wrap_if_watched(symbol, reinterpret_cast<uintptr_t>(&function<identity>));
    return reinterpret_cast<decltype(&function<identity>)>(bound)(words[position]...);
  }
};

using ShortCall = FakeCall<std::make_index_sequence<6>>;
using LaunchCall = FakeCall<std::make_index_sequence<11>>;

class Probed : public NewRecording {
 protected:
  // The probe's state lasts as long as its process, so each test gets a process.
  void in_target(const std::function<void()>& body) {
    const std::string path = write_during_run("trace", "");
    std::fflush(stdout);  // Or else the child would print what is buffered a second time.
    os::Child target = os::Child::fork({.dies_with_parent = true}, [&] {
      std::string entry = std::string(variable::trace_files[0]) + "=" + path;
      std::array<char*, 2> environment{entry.data(), nullptr};
      EXPECT_TRUE(start_recording(trace::Source::loader, environment.data()));
      body();
      write_timed_calls();
      std::fflush(stdout);
      _exit(HasFailure() ? 1 : 0);
    });
    EXPECT_TRUE(target.wait(std::chrono::minutes(1)).value().is_success());
    recording.add_lines(os::read_small_file(path));
  }

  // The probe may split a sum wherever the clock says, so only totals are fixed.
  std::pair<uint64_t, uint64_t> calls_and_bytes(trace::CallKind kind) const {
    std::pair<uint64_t, uint64_t> total;
    for (const auto* calls : all<trace::DriverCalls>()) {
      if (calls->kind == kind) total = {total.first + calls->count, total.second + calls->bytes};
    }
    return total;
  }

  static std::pair<uint64_t, uint64_t> totals(uint64_t calls, uint64_t bytes) {
    return {calls, bytes};
  }
};

TEST_F(Probed, AFunctionGetsOneWrapperThatLeadsBackToIt) {
  in_target([] {
    const auto function = reinterpret_cast<uintptr_t>(&ShortCall::function<0>);
    EXPECT_EQ(wrap_if_watched("cuDeviceGetCount", function), function);
    const uintptr_t wrapper = wrap_if_watched("cuInit", function);
    EXPECT_NE(wrapper, function);
    EXPECT_EQ(wrap_if_watched("cuInit", function), wrapper);
    EXPECT_EQ(wrap_if_watched("cuInit", wrapper), wrapper);
    EXPECT_EQ(unwrap(wrapper), function);
  });
}

TEST_F(Probed, AnUnknownVersionIsLeftAloneAndNotedOnce) {
  in_target([] {
    for (int count = 0; count < 2; ++count)
      EXPECT_EQ(wrap_if_watched("cuModuleLoadData_v9", 64), 64U);
  });
  EXPECT_EQ(only<trace::UnknownCall>().call, "cuModuleLoadData");
}

TEST_F(Probed, ArgumentsOnTheStackAndTheResultPassUnchanged) {
  in_target([] {
    LaunchCall::Words words{};
    std::iota(words.begin(), words.end(), 101);
    LaunchCall::result = 701;
    EXPECT_EQ(LaunchCall::call("cuLaunchKernel", words), 701U);
    EXPECT_EQ(LaunchCall::received, words);
  });
  EXPECT_EQ(only<trace::Span>().outcome.result, 701);
}

TEST_F(Probed, OnlyTheFirstLaunchOfAKernelIsRecordedUntilAnUnload) {
  in_target([] {
    for (const uintptr_t kernel : {16U, 16U, 32U, 16U})
      LaunchCall::call("cuLaunchKernel", {kernel});
    ShortCall::call("cuModuleUnload", {});
    LaunchCall::call("cuLaunchKernel", {16});
  });
  EXPECT_EQ(all<trace::Span>().size(), 3U);
}

TEST_F(Probed, ALookUpIsTiedToTheLoadOfItsModule) {
  in_target([] {
    uintptr_t module = 4096;
    uintptr_t kernel = 8192;
    const char* ptx = ".version 8.7\n.target sm_80\n";
    ShortCall::call<0>("cuModuleLoadData",
                       {reinterpret_cast<uintptr_t>(&module), reinterpret_cast<uintptr_t>(ptx)});
    ShortCall::call<1>("cuModuleGetFunction", {reinterpret_cast<uintptr_t>(&kernel), module});
    LaunchCall::call("cuLaunchKernel", {kernel});
  });
  ASSERT_EQ(all<trace::Span>().size(), 3U);
  EXPECT_EQ(all<trace::Span>()[0]->entries, "compute_80@8.7");
  for (const auto* span : all<trace::Span>()) EXPECT_EQ(span->outcome.module, 4096U) << span->call;
}

TEST_F(Probed, TheSettingIsRecordedAtTheFirstInitOnly) {
  in_target([] {
    for (int count = 0; count < 2; ++count) ShortCall::call("cuInit", {});
  });
  EXPECT_EQ(all<trace::Setting>().size(), 1U);
}

TEST_F(Probed, CopiesAreAddedUpAndAFailedOneMovesNoBytes) {
  in_target([] {
    for (int count = 0; count < 100; ++count) ShortCall::call("cuMemcpyHtoD_v2", {0, 0, 10});
    ShortCall::result = 1;
    ShortCall::call("cuMemcpyHtoD_v2", {0, 0, 10});
  });
  EXPECT_EQ(calls_and_bytes(trace::CallKind::upload), totals(101, 1000));
}

TEST_F(Probed, FetchingAFewBytesCountsAsAWaitForTheGpu) {
  in_target([] {
    for (const uintptr_t size : {4U, 1U << 20U}) ShortCall::call("cuMemcpyDtoH_v2", {0, 0, size});
  });
  EXPECT_EQ(calls_and_bytes(trace::CallKind::sync), totals(1, 0));
  EXPECT_EQ(calls_and_bytes(trace::CallKind::copy), totals(1, 1U << 20U));
}

TEST_F(Probed, ACallDuringACaptureIsAPartOfIt) {
  in_target([] {
    ShortCall::call<0>("cuStreamBeginCapture_v2", {});
    ShortCall::call<1>("cuMemcpyHtoD_v2", {0, 0, 10});
    ShortCall::call<2>("cuStreamEndCapture", {});
  });
  EXPECT_EQ(only<trace::DriverCalls>().kind, trace::CallKind::capture);
}

TEST_F(Probed, AnAllocationThatMakesUpForAFailedOneIsRecordedToo) {
  in_target([] {
    ShortCall::result = driver_error::out_of_memory;
    ShortCall::call("cuMemAlloc_v2", {0, 1000});
    ShortCall::result = 0;
    for (const uintptr_t size : {10U, 900U, 900U}) ShortCall::call("cuMemAlloc_v2", {0, size});
  });
  const auto failures = all<trace::FailedCall>();
  ASSERT_EQ(failures.size(), 2U);
  EXPECT_EQ(failures[0]->bytes, 1000U);
  EXPECT_EQ(failures[1]->bytes, 900U);
  EXPECT_EQ(failures[1]->result, 0);
}

}  // namespace
}  // namespace jitprobe::probe
