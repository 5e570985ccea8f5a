#include "cuda/frameworks/lookup.h"
#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

constexpr Text image_advice =
    "a container image, set UV_COMPILE_BYTECODE=1 if uv installs the packages, or compile them as "
    "you build it:";

// Without a path, compileall enters no package. It also fails if any file is no valid Python, and
// most large packages ship one.
std::string compile_command(const SampledStart& start, const PathPart& compiling) {
  const Sampling& sampling = start.timeline.sampling;
  const auto process = sampling.processes.find(compiling.main_segment().pid);
  const std::string python =
      process == sampling.processes.end() ? "python3" : shell_word(process->second->executable);
  std::string roots;
  for (const trace::FrameworkCache* each : sampling.caches) {
    if (each->framework == source_record_of(trace::bytecode_cache))
      roots += " " + shell_word(each->path);
  }
  if (roots.empty())
    roots = R"sh( "$(python3 -c 'import site; print(site.getsitepackages()[0])')")sh";
  return format("{} -m compileall -qq -j0{} || true", python, roots);
}

Findings find_no_bytecode(const SampledStart& start) {
  const PathPart compiling = start.path.only(ActivityKind::bytecode);
  if (!start.matters(compiling)) return {};
  const auto& caches = start.timeline.sampling.caches;
  const auto found =
      std::ranges::find(caches, trace::bytecode_cache, &trace::FrameworkCache::framework);
  const trace::FrameworkCache cache = found == caches.end() ? trace::FrameworkCache() : **found;
  const Variables variables = start.variables_of(compiling);
  const Text forbidden = find_value(variables, variable::no_bytecode).value_or("");
  const bool is_forbidden = !forbidden.empty() && forbidden != "0";
  const bool is_mended = !is_forbidden && cache.new_files != 0 && cache.error == 0;

  std::string cause = "It wrote none either, as under python -B.";
  const std::string command = compile_command(start, compiling);
  Fix fix{.advice = "let one more start write .pyc files to a folder that lasts:",
          .risk = "the folder takes about as much room as the source.",
          .alternative = format("For {}", image_advice),
          .alternative_command = command};
  if (is_forbidden) {
    cause =
        format("{} keeps it from writing them.", assignment_in(variables, variable::no_bytecode));
    add_unset(fix, variable::no_bytecode);
  } else if (cache.error != 0) {
    cause = format("It cannot write them to {}: {}.", cache.path, describe_errno(cache.error));
  }
  add_lasting_folder(fix, variable::bytecode_folder, "python");
  if (is_mended) {
    cause = cache.ephemeral_storage.empty()
                ? "It has written them now, so the next start here is spared this."
                : "It has written them now, but they go with the container.";
    fix = {.advice = format("for {}", image_advice),
           .commands = {command},
           .risk = "the image grows by about the size of the source."};
  }
  if (start.timeline.container != nullptr) {
    fix = {.advice = "compile them into the image:",
           .commands = {command},
           .risk = "the image grows by about the size of the source.",
           .variables = fix.variables};
    if (fix.variables.empty())
      fix.variables = {{.name = std::string(variable::bytecode_folder), .is_folder = true}};
  }
  Finding finding = compiling.finding(
      FindingId::no_bytecode, Finding::Kind::avoidable, "Python compiled its modules from source",
      {format("It found no usable .pyc files{}{}.",
              compiling.inside().empty() ? "" : ", mostly for ", compiling.inside()),
       cause},
      fix);
  finding.owner = is_forbidden         ? variable::no_bytecode
                  : cache.path.empty() ? unknown_owner
                                       : cache.path;
  finding.is_owner_in_evidence = cache.error != 0;
  return {finding};
}

}  // namespace

const FindingType catalogue::no_bytecode{
    .name = "no-bytecode",
    .meaning = "Python compiled the modules that it imported, since they had no usable .pyc files.",
    .advice =
        "Compile them as you build the image, with the command that the finding prints. Or set "
        "PYTHONPYCACHEPREFIX and unset PYTHONDONTWRITEBYTECODE.",
    .activity_rule = find_no_bytecode};

}  // namespace jitprobe::analysis
