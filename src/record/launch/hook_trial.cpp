#include "record/launch/hook_trial.h"

#include <map>
#include <set>

#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "jitprobe/contract.h"
#include "os/files.h"
#include "os/process/proc.h"
#include "os/process/spawn.h"
#include "record/launch/passed_trial.h"
#include "record/launch/probe_setup.h"
#include "record/launch/spool.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

using namespace std::chrono_literals;
using trace::SpanKind;

trace::HookTrial hooks_seen_in(const trace::Trace& trace) {
  trace::HookTrial seen;
  for (const auto* span : trace.all<trace::Span>()) {
    if (span->source != trace::Source::loader) continue;
    seen.sees_compiles |= span->kind == SpanKind::compiler_call && span->id != 0;
    seen.sees_cache |= trace::is_cache_span(span->kind) && !span->file.empty();
  }
  return seen;
}

bool holds(const trace::HookTrial& trial) { return trial.sees_compiles && trial.sees_cache; }

// The drivers that worked in a process that only the loader source saw into.
std::map<std::string, const trace::Setting*> drivers_to_try(const trace::Trace& trace) {
  std::set<int> pids;
  for (const auto* device : trace.all<trace::Device>()) pids.insert(device->pid);
  for (const auto* span : trace.all<trace::Span>()) {
    if (span->source == trace::Source::cupti && span->correlation != 0) pids.erase(span->pid);
  }
  std::map<std::string, const trace::Setting*> drivers;
  for (const auto* setting : trace.all<trace::Setting>()) {
    if (setting->source == trace::Source::loader && pids.contains(setting->pid))
      drivers.emplace(setting->driver, setting);
  }
  return drivers;
}

os::Environment helpers_environment(const trace::Setting& setting, const std::string& cache,
                                    const Spool& spool) {
  os::Environment environment = os::Environment::inherited();
  // A jitprobe further out must not take this compile for the program's.
  for (const std::string_view name : variable::trace_files) environment.unset(name);
  environment.unset(variable::cache_max_size);
  environment.set(variable::cache_path, cache);
  if (const auto visible = find_value(setting.variables, variable::visible_devices))
    environment.set(variable::visible_devices, *visible);
  // The driver's compiler lies beside it.
  const std::string own_path = environment.get(variable::library_path).value_or("");
  environment.set(variable::library_path,
                  folder_of(setting.driver) + (own_path.empty() ? "" : ":") + own_path);
  for (const auto& [name, value] :
       plan_probe(environment, spool.path(), {Sources::loader}).variables)
    environment.set(name, value);
  return environment;
}

// Throws Error if the helper could not compile.
trace::HookTrial try_hooks(const trace::Setting& setting, bool may_make_context) {
  const os::TemporaryFolder cache;
  Spool spool;
  std::vector<std::string> command{os::own_executable(), std::string(hook_trial_command),
                                   "--driver", std::string(setting.driver)};
  if (may_make_context) command.emplace_back("--context");
  const os::Descriptor no_input = os::open_for_reading("/dev/null");
  const os::Descriptor no_output = os::open_for_writing("/dev/null");
  os::Spawned helper = os::spawn(
      command, helpers_environment(setting, cache.path(), spool),
      {.input = no_input.get(), .output = no_output.get(), .ties = {.dies_with_parent = true}});
  const auto exit = helper.wait(20s);
  if (!exit) {
    helper.abandon();
    throw Error("a test compile took too long");
  }
  if (!exit->is_success()) throw Error("a test compile failed");

  trace::Recording recording(nullptr);
  recording.add(trace::Header{.version = trace_format_version});
  recording.add_lines(spool.read_lines());
  if (spool.has_lost_records()) throw Error("the records of a test compile were lost");
  return hooks_seen_in(recording.trace());
}

}  // namespace

void add_hook_trials(trace::Recording& recording, bool target_is_running) {
  const auto drivers = drivers_to_try(recording.trace());
  for (const auto& [driver, setting] : drivers) {
    const PassedTrial passed("hooks-hold", driver);
    trace::HookTrial trial{.sees_compiles = true, .sees_cache = true};
    std::string problem;
    // A run that compiled has tried them itself.
    if (!passed.is_remembered() &&
        (drivers.size() > 1 || !holds(hooks_seen_in(recording.trace())))) {
      try {
        trial = try_hooks(*setting, !target_is_running);
      } catch (const Error& error) {
        problem = error.what();
        trial = {.problem = problem};
      }
    }
    if (holds(trial)) passed.remember();
    trial.driver = driver;
    recording.add(trial);
  }
}

}  // namespace jitprobe::launch
