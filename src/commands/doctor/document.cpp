#include <algorithm>

#include "commands/common/cure_reports.h"
#include "cuda/image/names.h"
#include "findings/glossary.h"
#include "support/text.h"

namespace jitprobe::report {
namespace {

std::string describe_gpus(const doctor::Checkup& checkup) {
  std::vector<std::string> names;
  for (const driver::Gpu& gpu :
       checkup.start.gpus.empty() ? checkup.managed_gpus : checkup.start.gpus)
    names.push_back(format("{} ({})", gpu.name, image::sm_name(gpu.arch)));
  if (names.empty()) return "none found";
  return join(names, ", ") + (checkup.start.gpus.empty() ? ", which CUDA cannot use" : "");
}

std::string describe_driver(const doctor::Checkup& checkup) {
  const driver::StartTrial& start = checkup.start;
  std::string text = start.library.empty() ? "none that loads" : start.library;
  if (start.cuda_version != 0) text += ", for CUDA " + image::cuda_version_name(start.cuda_version);
  return text + (checkup.kernel_module.empty() ? "; no kernel module"
                                               : "; kernel module " + checkup.kernel_module);
}

std::string describe_ptx(const driver::PtxTrial& ptx) {
  if (!ptx.newest)
    return ptx.result == 0 ? "unknown" : format("unknown; trying gave error {}", ptx.result);
  return format("up to {}; {}.{} gives error {}", image::to_string(*ptx.newest),
                ptx.newest->major_version, ptx.newest->minor_version + 1, ptx.result_of_next);
}

std::string describe_targets(const driver::PtxTrial& ptx) {
  std::vector<std::string> names(ptx.targets.size());
  std::ranges::transform(ptx.targets, names.begin(), image::sm_name);
  return names.empty() ? "unknown" : join(names, " ");
}

std::string describe_floor(const driver::StartTrial& start) {
  if (start.init_result != 0 || start.context_result != 0) return "unknown";
  return format("{} for cuInit and {} for a context, at best", human_time(start.init),
                human_time(start.context));
}

std::string describe_persistence(const std::vector<driver::Gpu>& gpus) {
  const auto off =
      static_cast<uint64_t>(std::ranges::count_if(gpus, &driver::Gpu::lacks_persistence));
  if (gpus.empty()) return "unknown";
  return off == 0 ? "on"
                  : format("off on {}, which slows the first cuInit on an idle one",
                           counted(off, "GPU"));
}

std::string describe_cache(const cache::Place& place) {
  if (place.folder.empty()) return "none";
  return format("{}; on {}; {}{}", describe_fill(place), place.file_system,
                place.problem.empty() ? "writable" : "not writable",
                place.is_disabled ? "; turned off" : "");
}

std::string describe(const doctor::Component& component) {
  return component.path.empty() ? "missing: " + component.problem : component.path;
}

Section variables_section(const doctor::Checkup& checkup) {
  Section section{"Variables",
                  {Paragraph{checkup.variables.empty() ? "No CUDA variable is set." : ""}}};
  for (const std::string& variable : checkup.variables) {
    const std::string_view name = first(variable, variable.find('='));
    const std::string_view effect = analysis::effect_of_variable(name);
    section.blocks.emplace_back(Paragraph{variable});
    section.blocks.emplace_back(
        Paragraph{std::string(effect.empty() ? "jitprobe knows of no effect that it has on a start."
                                             : effect),
                  Paragraph::Tone::quiet, "    "});
  }
  return section;
}

}  // namespace

Document to_document(const doctor::Checkup& checkup) {
  Section facts{"This machine"};
  const auto add = [&facts](std::string_view label, std::string text) {
    facts.blocks.emplace_back(
        Paragraph{.text = std::move(text), .lead = format("  {:<14}", format("{}:", label))});
  };
  add("GPUs", describe_gpus(checkup));
  add("Driver", describe_driver(checkup));
  add("PTX", describe_ptx(checkup.ptx));
  add("Targets", describe_targets(checkup.ptx));
  add("Floor", describe_floor(checkup.start));
  add("Persistence", describe_persistence(checkup.managed_gpus));
  add("Cache", describe_cache(checkup.cache));
  add("JIT compiler", describe(checkup.jit_compiler));
  add("CUPTI", checkup.cupti.path.empty() ? "not found; the loader source records without it"
                                          : checkup.cupti.path);
  std::string summary = checkup.findings.empty()
                            ? "Nothing here stands in the way of a fast start."
                            : format("CUDA works here, with {} to look at.",
                                     counted(checkup.findings.size(), "thing"));
  if (analysis::has_failure(checkup.findings)) summary = "CUDA does not work here as it should.";
  return {{"", {headline(summary)}, Section::Role::summary},
          facts,
          variables_section(checkup),
          findings_section(checkup.findings)};
}

}  // namespace jitprobe::report
