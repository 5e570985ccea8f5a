#include "record/launch/probe_setup.h"

#include <cstdlib>

#include "cuda/driver/toolkit.h"
#include "cuda/variables/names.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/process/proc.h"
#include "os/process/spawn.h"
#include "os/shared_library.h"
#include "record/launch/passed_trial.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

// glibc has 16 namespaces, needs one for each auditor, and ends a program that has too few.
void check_namespaces(const os::Environment& environment, size_t auditors) {
  constexpr size_t all_namespaces = 16;
  for (const std::string& tunable : split(environment.get(variable::tunables).value_or(""), ':')) {
    std::string_view value = tunable;
    if (consume(value, "glibc.rtld.nns=") &&
        std::strtoul(value.data(), nullptr, 0) + auditors > all_namespaces)
      throw Error(format("{} leaves no namespace for an auditor", tunable));
  }
}

// Before glibc 2.35, a loader does not show an auditor the calls that it binds at load time, and
// slows all others down. Some distributions have mended that, so only a trial can tell.
void check_loader_can_audit() {
  const std::string loader = os::SharedLibrary("libc.so.6").file_of("__tls_get_addr");
  const PassedTrial passed("loader-audits", loader);
  if (passed.is_remembered()) return;
  const std::string answer = "it audits";
  os::Environment environment = os::Environment::inherited();
  for (const char* name : {"LD_PRELOAD", "LD_DEBUG", "GLIBC_TUNABLES"}) environment.unset(name);
  environment.set(variable::audit,
                  find_own_file(JITPROBE_TLS_MARGIN) + ":" + find_own_file(JITPROBE_LOADER_PROBE));
  environment.set(variable::loader_trial, answer);
  environment.set("LD_BIND_NOW", "1");
  if (os::output_of({os::own_executable(), "--version"}, environment) != answer)
    throw Error(format("{} failed a trial of rtld-audit", loader));
  passed.remember();
}

void plan_loader_source(const os::Environment& environment, ProbeSetup& setup) {
  std::vector<std::string> auditors = split(environment.get(variable::audit).value_or(""), ':');
  std::erase_if(auditors, variable::is_own_auditor);
  for (const char* name : {JITPROBE_TLS_MARGIN, JITPROBE_LOADER_PROBE}) {
    const std::string& probe = auditors.emplace_back(find_own_file(name));
    // The loader would complain on the target's stderr, or skip the name.
    constexpr size_t longest_auditor_name = 254;
    if (probe.find_first_of(":$") != std::string::npos || probe.size() > longest_auditor_name) {
      throw Error(format(
          "LD_AUDIT cannot name {}; move jitprobe to a short path without ':' or '$'", probe));
    }
  }
  check_namespaces(environment, auditors.size());
  check_loader_can_audit();
  setup.variables.emplace_back(variable::audit, join(auditors, ":"));
  setup.variables.emplace_back(variable::load_start, std::string(19, '0'));
}

// The probe that `variable` is to name. Another tool that is there already keeps its place.
std::string find_injection(const os::Environment& environment, std::string_view variable,
                           std::string_view name) {
  const std::string own = environment.get(variable).value_or("");
  if (!own.empty() && base_name(own) != name)
    throw Error(format("{} is taken by {}", variable, own));
  return find_own_file(name);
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
      setup.variables.emplace_back(name, index < paths.size() ? paths[index] : "");
  }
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
  const Sources sources = choice.sources;
  ProbeSetup setup;
  plan_trace_files(environment, trace_path, setup);
  const auto attempt = [&setup](trace::Source source, const auto& plan) {
    try {
      plan();
      return true;
    } catch (const Error& error) {
      setup.left_out.emplace_back(source, error.what());
      return false;
    }
  };
  const bool has_loader = sources != Sources::cupti && attempt(trace::Source::loader, [&] {
                            plan_loader_source(environment, setup);
                          });

  os::Environment for_cupti = environment;
  const bool is_kept_out = environment.get(variable::cupti_library) == "none";
  if (is_kept_out) for_cupti.unset(variable::cupti_library);
  const bool is_demanded = sources == Sources::cupti || sources == Sources::both;
  const bool is_wanted = is_demanded || (sources != Sources::loader && !is_kept_out);
  const bool stands_by = has_loader && sources == Sources::loader_or_cupti;
  if (is_wanted) {
    attempt(trace::Source::cupti, [&] {
      plan_cupti_source(for_cupti, stands_by ? variable::stand_in : variable::injection, setup);
    });
  }
  setup.sources =
      sources == Sources::cupti ? trace::SourceChoice::cupti : trace::SourceChoice::both;
  if (!is_wanted || stands_by) setup.sources = trace::SourceChoice::loader;

  attempt(trace::Source::nvtx, [&] {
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
