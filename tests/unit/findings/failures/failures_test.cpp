#include "findings/rule_fixtures.h"

namespace jitprobe::analysis {
namespace {

using DriverFailedRule = SpanRule<FindingId::driver_failed>;

TEST_F(DriverFailedRule, NamesTheDriverOnlyIfCuInitReturnsAnError) {
  span(SpanKind::driver_init, 1s, 1100ms);
  EXPECT_FALSE(is_in(result()));
  span(SpanKind::driver_init, 2s, 2100ms, {.outcome = {.result = 803}});
  add(trace::Installation{.kernel_module = "550.54"});
  const Finding finding = finding_in(result());
  EXPECT_EQ(finding.owner, "/libcuda.so.1");
  EXPECT_TRUE(says(finding.title, "does not match the kernel module"));
  EXPECT_TRUE(says(finding.evidence, "The kernel module is 550.54."));
  // The program ran on, and exited with 0.
  EXPECT_EQ(result().findings.front().id, FindingId::cpu_fallback);
  EXPECT_EQ(result().outcome, StartOutcome::ready);
}

TEST_F(DriverFailedRule, BlamesVisibleDevicesOnlyIfTheGpuIsMissing) {
  const auto commands_for = [this](int error) {
    start_with({"CUDA_VISIBLE_DEVICES=7"});
    span(SpanKind::driver_init, 1s, 1100ms, {.outcome = {.result = error}});
    return finding_in(result()).fix.commands;
  };
  EXPECT_EQ(commands_for(100), CommandLines{"unset CUDA_VISIBLE_DEVICES"});
  EXPECT_EQ(commands_for(802), CommandLines{});
}

TEST_F(DriverFailedRule, NamesAMissingDeviceFileOnlyForAnErrorThatItGives) {
  const auto title_for = [this](int error) {
    start_with({});
    span(SpanKind::driver_init, 1s, 1100ms, {.outcome = {.result = error}});
    add(trace::Installation{
        .kernel_module = "580.1", .closed_device = "/dev/nvidia-uvm", .device_errno = 2});
    return finding_in(result()).title;
  };
  EXPECT_EQ(title_for(999), "cuInit failed: /dev/nvidia-uvm is missing");
  EXPECT_EQ(title_for(100), "cuInit failed: no GPU is visible");
}

TEST_F(DriverFailedRule, AdvisesTheLibcudaThatFitsTheKernelModule) {
  const std::array<Text, 2> drivers{"/compat/libcuda.so.535.2", "/host/libcuda.so.580.1"};
  span(SpanKind::driver_init, 1s, 1100ms, {.outcome = {.result = 803}});
  add(trace::Installation{drivers, "580.1"});
  EXPECT_TRUE(says(finding_in(result()).fix.commands.at(0), "LD_LIBRARY_PATH=/host\""));
}

using StubDriverRule = SpanRule<FindingId::stub_driver>;

TEST_F(StubDriverRule, NamesTheStubAndStandsForTheFailedInit) {
  start_with({}, {.driver = "/cuda/stubs/libcuda.so"});
  span(SpanKind::driver_init, 1s, 1100ms, {.outcome = {.result = 34}});
  const Diagnosis diagnosis = result();
  EXPECT_EQ(finding_in(diagnosis).owner, "/cuda/stubs/libcuda.so");
  EXPECT_TRUE(says(finding_in(diagnosis).fix.advice, "take /cuda/stubs out of LD_LIBRARY_PATH"));
  EXPECT_TRUE(the_finding(FindingId::driver_failed, diagnosis).is_implied);
}

TEST_F(StubDriverRule, WslsShimIsNoStubThoughItGivesTheSameError) {
  start_with({}, {.driver = "/usr/lib/wsl/lib/libcuda.so.1"});
  span(SpanKind::driver_init, 1s, 1100ms, {.outcome = {.result = 34}});
  const Diagnosis diagnosis = result();
  EXPECT_FALSE(is_in(diagnosis));
  EXPECT_TRUE(says(the_finding(FindingId::cpu_fallback, diagnosis).evidence, "WSL's libcuda"));
}

using DriverTooOldRule = SpanRule<FindingId::driver_too_old>;

TEST_F(DriverTooOldRule, OnlyARuntimeOfALaterMajorVersionNeedsANewerDriver) {
  add(trace::VersionCheck{.pid = 1, .cuda_version = 12020, .runtime = "/libcudart.so.12.8"});
  EXPECT_FALSE(is_in(result()));
  add(trace::VersionCheck{.pid = 1, .cuda_version = 12020, .runtime = "/libcudart.so.13"});
  const Finding finding = finding_in(result());
  EXPECT_EQ(finding.owner, "/libcudart.so.13");
  EXPECT_TRUE(says(finding.evidence, "from CUDA 13, and the driver supports up to CUDA 12.2"));
  EXPECT_TRUE(says(finding.fix.advice, "driver 580 or later"));
}

TEST_F(DriverTooOldRule, AStaticRuntimeCountsOnlyIfItGaveUpBeforeCuInit) {
  add(trace::BuiltWith{"/solver", 13000});
  add(trace::VersionCheck{.pid = 1, .cuda_version = 12020, .runtime = "/solver"});
  EXPECT_FALSE(is_in(result()));
  add(trace::VersionCheck{.pid = 2, .cuda_version = 12020, .runtime = "/solver"});
  EXPECT_EQ(finding_in(result()).owner, "/solver");
}

using ForkedAfterInitRule = SpanRule<FindingId::forked_after_init>;

TEST_F(ForkedAfterInitRule, BlamesTheParentOfAForkAndNotOfAnExec) {
  const auto child_fails = [this](bool is_fork) {
    start_with({});
    add(trace::Process{.time = 1s, .pid = 2, .parent = 1, .forked = is_fork});
    span(SpanKind::driver_init, 2s, 2100ms, {.pid = 2, .call = "cuInit", .outcome = {.result = 3}});
    return result();
  };
  const Finding finding = finding_in(child_fails(true));
  EXPECT_EQ(finding.owner, "/app");
  EXPECT_TRUE(says(finding.evidence, "In the child (pid 2), cuInit returned"));
  EXPECT_TRUE(says(finding.evidence, "app (pid 1) started CUDA first"));
  EXPECT_FALSE(is_in(child_fails(false)));
}

TEST_F(ForkedAfterInitRule, AnErrorThatTheChildGetsOverIsNoFinding) {
  for (const int status : {0, 1}) {
    start_with({});
    add(trace::Process{.time = 1s, .pid = 2, .parent = 1, .forked = true});
    add(trace::FailedCall{.time = 2s, .pid = 2, .call = "cuCtxGetCurrent", .result = 3});
    add(trace::ChildEnd{.time = 3s, .pid = 1, .child = 2, .status = status});
    EXPECT_EQ(is_in(result()), status != 0);
  }
}

using OutOfMemoryRule = SpanRule<FindingId::out_of_memory>;

TEST_F(OutOfMemoryRule, OtherProgramsAreToBeEndedOnlyIfThatFreesEnough) {
  const auto finding_if_others_hold = [this](uint64_t bytes) {
    start_with({});
    add(trace::FailedCall{.time = 1s,
                          .pid = 1,
                          .result = 2,
                          .caller = "/a.so",
                          .bytes = 600,
                          .free_bytes = 100,
                          .total_bytes = 1000});
    add(trace::MemoryHolder{.bytes = bytes});
    add(trace::MemoryHolder{.holder = 77, .name = "trainer", .bytes = bytes});
    return finding_in(diagnose(finish({.time = 2s, .status = 1})));
  };
  const Finding finding = finding_if_others_hold(500);
  EXPECT_EQ(finding.owner, "/a.so");
  EXPECT_TRUE(says(finding.evidence, "trainer (pid 77)"));
  EXPECT_TRUE(says(finding.fix.advice, "end the other programs"));
  EXPECT_TRUE(says(finding_if_others_hold(499).fix.advice, "ask for less"));
}

using NvrtcBuiltinsRule = SpanRule<FindingId::nvrtc_builtins_missing>;

TEST_F(NvrtcBuiltinsRule, PointsTheLoaderAtNvrtcsFolderButNotForAnErrorInTheSource) {
  const auto compile_returns = [this](int error) {
    start_with({});
    span(SpanKind::library_map, 1s, 1001ms, {.file = "/nvrtc/lib/libnvrtc.so.13"});
    span(SpanKind::runtime_compile, 2s, 3s,
         {.call = "nvrtcCompileProgram", .outcome = {.result = error}});
    return result();
  };
  const Finding finding = finding_in(compile_returns(7));
  EXPECT_EQ(finding.owner, "/nvrtc/lib/libnvrtc.so.13");
  EXPECT_TRUE(says(finding.fix.commands.at(0), "export LD_LIBRARY_PATH=/nvrtc/lib\""));
  EXPECT_FALSE(is_in(compile_returns(6)));
}

}  // namespace
}  // namespace jitprobe::analysis
