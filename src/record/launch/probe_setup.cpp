#include "record/launch/probe_setup.h"

#include "cuda/driver/toolkit.h"
#include "cuda/variables/names.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/process/proc.h"
#include "support/error.h"
#include "support/host.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

// The probe that `variable` is to name. Another tool that is there already keeps its place.
std::string find_injection(const os::Environment& environment, std::string_view variable,
                           std::string_view name) {
  const std::string own = environment.get(variable).value_or("");
  if (!own.empty() && !own.ends_with(name)) throw Error(format("{} is taken by {}", variable, own));
  return os::native_path(find_own_file(name));
}

// `entrance` is the variable that gets the probe's path: the driver's, or the loader source's.
void plan_cupti_source(const os::Environment& environment, std::string_view entrance,
                       ProbeSetup& setup) {
  const std::string probe = find_injection(environment, variable::injection, JITPROBE_CUPTI_PROBE);
  setup.variables.emplace_back(
      environment.get(variable::cupti_library) ? variable::cupti_library : variable::found_cupti,
      driver::find_cupti(environment));
  setup.variables.emplace_back(entrance, probe);
}

template <class Plan>
bool attempt(ProbeSetup& setup, trace::Source source, const Plan& plan) {
  try {
    plan();
    return true;
  } catch (const Error& error) {
    setup.left_out.emplace_back(source, error.what());
    return false;
  }
}

void plan_linux_sources(const os::Environment& environment, Sources sources, ProbeSetup& setup) {
  const bool has_loader = sources != Sources::cupti && attempt(setup, trace::Source::loader, [&] {
                            if constexpr (!on_windows) plan_loader_source(environment, setup);
                          });
  os::Environment for_cupti = environment;
  const bool is_kept_out = environment.get(variable::cupti_library) == "none";
  if (is_kept_out) for_cupti.unset(variable::cupti_library);
  const bool is_demanded = sources == Sources::cupti || sources == Sources::both;
  const bool is_wanted = is_demanded || (sources != Sources::loader && !is_kept_out);
  const bool stands_by = has_loader && sources == Sources::loader_or_cupti;
  if (is_wanted) {
    attempt(setup, trace::Source::cupti, [&] {
      plan_cupti_source(for_cupti, stands_by ? variable::stand_in : variable::injection, setup);
    });
  }
  setup.sources =
      sources == Sources::cupti ? trace::SourceChoice::cupti : trace::SourceChoice::both;
  if (!is_wanted || stands_by) setup.sources = trace::SourceChoice::loader;
}

// Windows has only the CUPTI source, so that goes in even without CUPTI, to gather clues.
void plan_windows_source(const os::Environment& environment, ProbeSetup& setup) {
  setup.sources = trace::SourceChoice::cupti;
  attempt(setup, trace::Source::cupti, [&] {
    setup.variables.emplace_back(
        variable::injection,
        find_injection(environment, variable::injection, JITPROBE_CUPTI_PROBE));
    if (environment.get(variable::cupti_library) == "none") return;
    setup.variables.emplace_back(variable::found_cupti,
                                 os::native_path(driver::find_cupti(environment)));
  });
}

// The traces of the jitprobes that this one runs under move down by one.
void plan_trace_files(const os::Environment& environment, const std::string& own,
                      ProbeSetup& setup) {
  std::vector<std::string> paths{own};
  for (const std::string_view name : variable::trace_files) {
    const std::string outer = environment.get(name).value_or("");
    if (os::is_regular_file(outer) && std::ranges::count(paths, outer) == 0) paths.push_back(outer);
  }
  for (size_t index = 0; index < variable::trace_files.size(); ++index) {
    const std::string_view name = variable::trace_files[index];
    if (index < paths.size() || environment.get(name))
      setup.variables.emplace_back(name, index < paths.size() ? os::native_path(paths[index]) : "");
  }
  if constexpr (on_windows) return;
  const auto outermost =
      parse_number<uint64_t>(environment.get(variable::pid_namespace).value_or(""));
  setup.home_namespace = paths.size() > 1 && outermost ? *outermost : os::pid_namespace_of();
  setup.variables.emplace_back(variable::pid_namespace, std::to_string(setup.home_namespace));
}

}  // namespace

// Beside the executable in a build folder, or below the same prefix once installed.
std::string find_own_file(std::string_view name) {
  static const std::string own_folder = folder_of(os::own_executable());
  static const std::string installed =
      os::real_path(format("{}/{}", own_folder, JITPROBE_BIN_TO_PRIVATE));
  for (const std::string& folder : {own_folder, installed}) {
    std::string path = format("{}/{}", folder, name);
    if (os::is_regular_file(path)) return path;
  }
  if (on_windows) throw Error(format("{} is not in {}", name, own_folder));
  throw Error(format("{} is in neither {} nor {}", name, own_folder, installed));
}

Sources parse_sources(const std::string& text) {
  if (text == "loader") return Sources::loader;
  if (text == "cupti") return Sources::cupti;
  if (text == "both") return Sources::both;
  throw Error(format("'{}' is none of loader, cupti and both", text));
}

ProbeSetup plan_probe(const os::Environment& environment, const std::string& trace_path,
                      const ProbeChoice& choice) {
  ProbeSetup setup;
  plan_trace_files(environment, trace_path, setup);
  on_windows ? plan_windows_source(environment, setup)
             : plan_linux_sources(environment, choice.sources, setup);
  attempt(setup, trace::Source::nvtx, [&] {
    setup.variables.emplace_back(
        variable::nvtx_injection,
        find_injection(environment, variable::nvtx_injection, JITPROBE_NVTX_PROBE));
  });
  if (choice.records_crash_stack) setup.variables.emplace_back(variable::crash_stack, "1");
  if (!choice.awaited_range.empty())
    setup.variables.emplace_back(variable::awaited_range, choice.awaited_range);
  return setup;
}

}  // namespace jitprobe::launch
