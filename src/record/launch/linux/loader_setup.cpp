#include <cstdlib>

#include "cuda/variables/names.h"
#include "os/process/proc.h"
#include "os/process/spawn.h"
#include "os/shared_library.h"
#include "record/launch/passed_trial.h"
#include "record/launch/probe_setup.h"
#include "support/error.h"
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

}  // namespace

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

}  // namespace jitprobe::launch
