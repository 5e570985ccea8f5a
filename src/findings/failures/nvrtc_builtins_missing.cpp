#include "findings/rules.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

constexpr int builtin_operation_failure = 7;  // NVRTC_ERROR_BUILTIN_OPERATION_FAILURE

// Empty if NVRTC is linked statically.
Text find_nvrtc(const Timeline& timeline, const Work& compile) {
  Text newest;
  for (const Work& work : timeline.works) {
    const Text name = base_name(work.owner);
    if (work.process == compile.process && work.activity == Activity::library_map &&
        work.start < compile.start && name.starts_with("libnvrtc") && !contains(name, "builtins"))
      newest = work.owner;
  }
  return newest;
}

}  // namespace

Findings find_missing_builtins(const Timeline& timeline) {
  const auto failed = std::ranges::find_if(timeline.works, [](const Work& work) {
    return work.activity == Activity::runtime_compile && work.span->call == "nvrtcCompileProgram" &&
           work.outcome.result == builtin_operation_failure;
  });
  if (failed == timeline.works.end()) return {};
  const std::string nvrtc(find_nvrtc(timeline, *failed));
  Finding finding{
      .id = "nvrtc-builtins-missing",
      .kind = Finding::Kind::failure,
      .owner = nvrtc.empty() ? std::string(unknown_owner) : nvrtc,
      .title = "NVRTC cannot load libnvrtc-builtins",
      .evidence =
          "nvrtcCompileProgram returned error 7, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE. "
          "NVRTC needs the libnvrtc-builtins of its own major and minor version.",
      .fix = {"install the libnvrtc-builtins that belongs to this libnvrtc."}};
  if (!nvrtc.empty()) {
    finding.fix = {
        format("it is shipped beside {}. If it is not there, install that package again; if it is, "
               "have the loader look there:",
               base_name(nvrtc)),
        {format("export LD_LIBRARY_PATH={}\"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\"",
                shell_word(folder_of(nvrtc)))}};
  }
  return {finding};
}

}  // namespace jitprobe::analysis
