// The libcuda that was loaded is one that the CUDA runtime gives up on before cuInit.
#include <map>
#include <set>

#include "cuda/arch/releases.h"
#include "cuda/driver/errors.h"
#include "findings/advice/settings.h"
#include "findings/rules.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

Finding stub_finding(Text stub, Text call) {
  const std::string folder = folder_of(std::string(stub));
  return {
      .id = "stub-driver",
      .kind = Finding::Kind::failure,
      .owner = std::string(stub.empty() ? unknown_owner : stub),
      .title = "the libcuda in use is the toolkit's stub, not a driver",
      .evidence = format("{} returned error 34. {} is only there to link against.", call, stub),
      .fix = {format("take {} out of LD_LIBRARY_PATH, and out of the program's run path if it "
                     "is there:",
                     folder),
              {format("export LD_LIBRARY_PATH=\"$(echo \"$LD_LIBRARY_PATH\" | tr : '\\n' | "
                      "while read -r f; do [ \"$f\" -ef {} ] || echo \"$f\"; done | paste -sd:)\"",
                      shell_word(folder))}}};
}

// 12000 for libcudart.so.12, and for the libcudart-a1b2.so.12.4 of a wheel.
int version_in_name(Text runtime) {
  Text name = base_name(runtime);
  if (!name.starts_with("libcudart")) return 0;
  name = after(after(name, name.find(".so.")), 4);
  return consume_number<uint8_t>(name).value_or(0) * 1000;
}

// A runtime that is linked statically shows its version only indirectly, so that counts only if it
// then gave up.
int version_needed(const Timeline& timeline, const ProcessRecord<trace::VersionCheck>& check) {
  if (const int version = version_in_name(check.record->runtime)) return version;
  if (timeline.processes[check.process].setting != nullptr) return 0;
  int version = check.record->newest_asked;
  for (const auto* built : timeline.trace->all<trace::BuiltWith>()) {
    if (built->file == check.record->runtime) version = std::max(version, built->toolkit);
  }
  return version;
}

}  // namespace

Findings find_stub_driver(const Timeline& timeline) {
  std::map<Text, Text> calls;
  for (const auto& [failure, process] : timeline.failed_calls) {
    if (failure->result == driver_error::stub_library)
      calls.emplace(failure->driver, failure->call);
  }
  for (const Span& span : timeline.spans) {
    const trace::Setting* setting = timeline.processes[span.process].setting;
    if (span.activity == Activity::driver_init && setting != nullptr &&
        span.outcome.result == driver_error::stub_library)
      calls.emplace(setting->driver, "cuInit");
  }
  Findings findings;
  for (const auto& [stub, call] : calls) findings.push_back(stub_finding(stub, call));
  return findings;
}

Findings find_old_driver(const Timeline& timeline) {
  Findings findings;
  std::set<Text> runtimes;
  for (const auto& check : timeline.version_checks) {
    const trace::VersionCheck& record = *check.record;
    const int needed = version_needed(timeline, check);
    if (!cuda::needs_newer_driver(needed, record.cuda_version) ||
        !runtimes.insert(record.runtime).second)
      continue;
    findings.push_back(old_driver_finding(record.runtime, needed, record.cuda_version));
    findings.back().evidence += format(
        " The driver is {}. The runtime then returns error 35, \"CUDA driver version is "
        "insufficient for CUDA runtime version\".",
        record.driver);
  }
  return findings;
}

}  // namespace jitprobe::analysis
