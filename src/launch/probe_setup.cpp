#include "launch/probe_setup.h"

#include "launch/toolkit.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "support/variables.h"

namespace jitprobe::launch {
namespace {

// Beside the executable in a build folder, or below the same prefix once installed.
std::string find_probe(std::string_view name) {
  const std::string own_folder = folder_of(real_path("/proc/self/exe"));
  const std::string installed = real_path(format("{}/{}", own_folder, JITPROBE_BIN_TO_PRIVATE));
  for (const std::string& folder : {own_folder, installed}) {
    std::string path = format("{}/{}", folder, name);
    if (is_regular_file(path)) return path;
  }
  throw Error(format("{} is in neither {} nor {}", name, own_folder, installed));
}

void plan_loader_source(const Environment& environment, ProbeSetup& setup) {
  const std::string probe = find_probe(JITPROBE_LOADER_PROBE);
  // The loader would complain on the target's stderr, or skip the name.
  constexpr size_t longest_auditor_name = 254;
  if (probe.find_first_of(":$") != std::string::npos || probe.size() > longest_auditor_name) {
    throw Error(
        format("LD_AUDIT cannot name {}; move jitprobe to a short path without ':' or '$'", probe));
  }
  std::vector<std::string> auditors = split(environment.get(variable::audit).value_or(""), ':');
  std::erase_if(auditors, [](const std::string& auditor) {
    return base_name(auditor) == JITPROBE_LOADER_PROBE;
  });
  auditors.push_back(probe);
  setup.variables.emplace_back(variable::audit, join(auditors, ":"));
}

// The probe that `variable` is to name. Another tool that is there already keeps its place.
std::string find_injection(const Environment& environment, std::string_view variable,
                           std::string_view name) {
  const std::string own = environment.get(variable).value_or("");
  if (!own.empty() && base_name(own) != name)
    throw Error(format("{} is taken by {}", variable, own));
  return find_probe(name);
}

void plan_cupti_source(const Environment& environment, ProbeSetup& setup) {
  const std::string probe = find_injection(environment, variable::injection, JITPROBE_CUPTI_PROBE);
  setup.variables.emplace_back(variable::cupti_library, find_cupti(environment));
  setup.variables.emplace_back(variable::injection, probe);
}

void plan_nvtx_source(const Environment& environment, ProbeSetup& setup) {
  setup.variables.emplace_back(
      variable::nvtx_injection,
      find_injection(environment, variable::nvtx_injection, JITPROBE_NVTX_PROBE));
}

}  // namespace

ProbeSetup plan_probe(const Environment& environment, const std::string& trace_path) {
  ProbeSetup setup;
  setup.variables.emplace_back(variable::trace_file, trace_path);
  for (const auto& [source, plan] : {std::pair(trace::Source::loader, &plan_loader_source),
                                     std::pair(trace::Source::cupti, &plan_cupti_source),
                                     std::pair(trace::Source::nvtx, &plan_nvtx_source)}) {
    try {
      plan(environment, setup);
    } catch (const Error& error) {
      setup.left_out.emplace_back(source, error.what());
    }
  }
  return setup;
}

}  // namespace jitprobe::launch
