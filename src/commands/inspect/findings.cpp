#include <set>

#include "commands/inspect/inspection.h"
#include "cuda/arch/gpus.h"
#include "cuda/arch/names.h"
#include "cuda/arch/toolkits.h"
#include "cuda/image/names.h"
#include "findings/advice/bake_line.h"
#include "findings/advice/rebuild.h"
#include "findings/advice/settings.h"
#include "findings/failures/driver_too_old.h"
#include "findings/shipping/shipping.h"
#include "os/files.h"
#include "support/text.h"

namespace jitprobe::commands::inspect {
namespace {

using namespace analysis;
using image::Verdict;

std::string_view compiled_from(const image::AffectedModules& affected) {
  if (affected.from_tile_ir == 0) return "PTX";
  return affected.from_tile_ir == affected.modules.size() ? "Tile IR" : "PTX and Tile IR";
}

std::string describe(const InspectedFile& file, const image::AffectedModules& affected,
                     cuda::Arch gpu) {
  return format("On {} that concerns {} of {}{}. {} holds {}.", cuda::sm_name(gpu),
                affected.modules.size(), counted(file.containers, "module"),
                affected.ptx_bytes == 0 ? ""
                                        : format(", with {} of {}", human_size(affected.ptx_bytes),
                                                 compiled_from(affected)),
                affected.example.empty() ? "The first" : "The one with " + affected.example,
                image::describe_entries(affected.example_entries));
}

Build build_of(const InspectedFile& file, const Fleet& fleet) {
  return {.path = file.path,
          .toolkit = file.toolkit,
          .fleet = fleet.gpus,
          .drivers_cuda_version = fleet.driver ? fleet.driver->cuda_version : 0,
          .is_in_archive = !os::is_regular_file(file.path),
          .is_for_linking = file.is_for_linking};
}

std::optional<Finding> find_verdict_finding(const InspectedFile& file, Verdict verdict,
                                            const Fleet& fleet) {
  std::vector<cuda::Arch> gpus;
  const image::AffectedModules* affected = nullptr;
  for (const image::Prediction& prediction : file.predictions) {
    if (!prediction.affected.contains(verdict)) continue;
    gpus.push_back(prediction.gpu);
    if (affected == nullptr) affected = &prediction.affected.at(verdict);
  }
  if (affected == nullptr) return std::nullopt;

  const std::string_view name = base_name(file.path);
  Build build = build_of(file, fleet);
  build.entries = affected->example_entries;
  Finding finding{
      .id = finding_id_of(verdict),
      .kind = verdict == Verdict::jit ? Finding::Kind::avoidable : Finding::Kind::failure,
      .owner = file.path,
      .title = format("{} needs {} compiled on {}", name, compiled_from(*affected),
                      cuda::gpu_names(gpus)),
      .evidence = describe(file, *affected, gpus.front()),
      .fix = advise_machine_code(build, gpus, verdict == Verdict::jit),
      .observed = false};
  const bool has_tile_ir = affected->from_tile_ir != 0;
  if (has_tile_ir && verdict == Verdict::jit) {
    finding.evidence +=
        " That takes the driver's libnvidia-tileiras, in a version that knows this "
        "bytecode and GPU, which was not checked.";
  }
  if (!file.is_vendor_library && !has_tile_ir)
    finding.fix.bake_command = bake_line_for_jit(build, gpus);
  if (verdict == Verdict::no_image)
    finding.title = format("{} has code that {} cannot run", name, cuda::gpu_names(gpus));
  if (verdict == Verdict::jit_disabled)
    finding.title += format(", which {} forbids", has_tile_ir ? fleet.settings.disable_tile_jit
                                                              : fleet.settings.disable_jit);
  if (verdict == Verdict::ptx_too_new) {
    const auto needed = cuda::release_of_ptx(affected->example_ptx);
    finding.title += ", but it is newer than the driver";
    finding.evidence +=
        format(" That is PTX {}, and the driver ends at {}.",
               cuda::to_string(affected->example_ptx), cuda::to_string(fleet.driver->ptx));
    finding.fix.advice =
        format("use {}, or {}",
               needed ? format("driver {} or later", needed->driver_branch) : "a newer driver",
               finding.fix.advice);
  }
  const std::string_view forcing =
      has_tile_ir ? fleet.settings.force_tile_jit : fleet.settings.force_jit;
  if (!forcing.empty() &&
      image::select_entry(affected->example_entries, {gpus.front()}).verdict == Verdict::native) {
    finding.evidence += format(" {} makes the driver ignore the machine code.", forcing);
    finding.fix = advise_unset(forcing);
  }
  return finding;
}

// The fleet's flags, with the file's own suffixes and the toolkit that they need.
Fix advise_flags(const InspectedFile& file, std::vector<cuda::Arch> targets, bool is_minimal,
                 bool with_ptx, std::string advice) {
  for (cuda::Arch& target : targets) {
    for (const auto& [entry, bytes] : file.bytes) {
      if (entry.arch.number == target.number) target = std::max(target, entry.arch);
    }
  }
  image::Entries entries;
  for (const auto& [entry, bytes] : file.bytes) entries.push_back(entry);
  if (!is_minimal) targets = with_shadowed_targets(targets, entries, {});
  const auto builds = [&file](cuda::Arch target) {
    return cuda::best_target(file.toolkit, target) == target;
  };
  if (const auto toolkits = toolkits_for(targets);
      toolkits && !std::ranges::all_of(targets, builds))
    advice += format(". They need {}", *toolkits);
  return {advice + ":", {build_flags(targets, with_ptx).nvcc}};
}

void add_ptx_findings(const InspectedFile& file, const std::vector<cuda::Arch>& targets,
                      Inspection& inspection) {
  const FlagAdvice advise = [&](std::string advice, bool with_ptx) {
    return advise_flags(file, targets, inspection.minimal, with_ptx, std::move(advice));
  };
  for (Finding& finding : find_shipped_ptx(file.path, file.shipped, advise)) {
    Build build = build_of(file, inspection.fleet);
    for (const image::Prediction& prediction : file.predictions) {
      if (prediction.affected.contains(Verdict::no_image)) std::erase(build.fleet, prediction.gpu);
    }
    finding.fix.bake_command = bake_line_for_shipping(build);
    inspection.findings.push_back(std::move(finding));
  }
  std::ranges::move(find_missing_ptx(file.path, file.without_ptx, file.containers, advise),
                    std::back_inserter(inspection.findings));
}

void add_notes(const InspectedFile& file, Inspection& inspection) {
  if (!file.bytes.empty() && file.count(image::CodeKind::lto_ir) == file.bytes.size()) {
    inspection.notes.push_back(
        format("{} holds only LTO-IR, so its link decides where it runs.", base_name(file.path)));
  }
  const DriverSettings& settings = inspection.fleet.settings;
  const std::string_view variable =
      settings.force_jit.empty() ? settings.disable_jit : settings.force_jit;
  if (!variable.empty() && file.count(image::CodeKind::tile_ir) != 0) {
    inspection.notes.push_back(
        format("What {} does to the tile kernels of {} is unknown, so they are judged without it.",
               variable, base_name(file.path)));
  }
}

// For data files, and for the files whose fat binaries hold no PTX that can be read.
void add_other_ptx(Inspection& inspection) {
  std::set<std::string> reported;
  for (const Finding& finding : inspection.findings) {
    if (finding.id == FindingId::ptx_shipped) reported.insert(finding.owner);
  }
  const std::string& flags = inspection.flags_without_ptx.nvcc;
  const FlagAdvice advise = [&flags](const std::string& advice, bool /*with_ptx*/) {
    return Fix{advice + ":", {flags}};
  };
  for (const binaries::Binary& file : inspection.with_ptx) {
    if (!reported.insert(file.path).second) continue;
    const Findings in_entries = find_shipped_ptx(file.path, file.shipped, advise);
    inspection.findings.push_back(in_entries.empty()
                                      ? other_ptx_finding(file.path, file.shipped, flags)
                                      : in_entries.front());
  }
}

// The flags have PTX for the newest target alone, which no older GPU can use.
void warn_of_gpus_between(const std::vector<cuda::Arch>& targets, Inspection& inspection) {
  std::vector<cuda::Arch> left_out;
  for (const cuda::Arch gpu : cuda::current_gpus()) {
    const auto runs = [gpu](cuda::Arch target) { return cuda::runs_on(target, gpu); };
    if (targets.front() < gpu && gpu < targets.back() && std::ranges::none_of(targets, runs))
      left_out.push_back(gpu);
  }
  if (left_out.empty()) return;
  const cuda::Arch below = *std::prev(std::ranges::lower_bound(targets, left_out.front()));
  inspection.note_on_flags = inspection.notes.emplace_back(
      format("A build with these flags fails on {0}, which you did not list. To have it run there "
             "by JIT, add -gencode arch=compute_{1},code=compute_{1}.",
             cuda::gpu_names(left_out), below.number));
}

void add_gaps(Inspection& inspection) {
  if (inspection.gaps.empty()) return;
  const std::vector<std::string> gaps = transformed(inspection.gaps, &Gap::description);
  std::ranges::copy(gaps, std::back_inserter(inspection.notes));
  inspection.findings.push_back(
      {FindingId::incomplete,
       Finding::Kind::mistake,
       std::string(unknown_owner),
       "not every file could be read",
       join(gaps, " "),
       {format(
           "put a missing library on {}, unpack a skipped archive, or pass its name to --allow.",
           on_windows ? "PATH" : "LD_LIBRARY_PATH")}});
}

}  // namespace

FindingId finding_id_of(Verdict verdict) {
  if (verdict == Verdict::no_image) return FindingId::no_image;
  if (verdict == Verdict::ptx_too_new) return FindingId::ptx_too_new;
  return verdict == Verdict::jit_disabled ? FindingId::jit_disabled : FindingId::jit;
}

void conclude(Inspection& inspection) {
  const Fleet& fleet = inspection.fleet;
  const std::vector<cuda::Arch> targets =
      inspection.minimal ? minimal_targets(fleet.gpus) : fleet.gpus;
  inspection.flags = build_flags(targets, true);
  inspection.toolkits = toolkits_for(targets);
  inspection.flags_without_ptx = build_flags(targets, false);
  for (const InspectedFile& file : inspection.files) {
    add_notes(file, inspection);
    if (file.is_allowed) continue;
    if (file.needs_newer_driver) {
      inspection.findings.push_back(
          old_driver_finding(file.path, *file.toolkit, fleet.driver->cuda_version));
      inspection.findings.back().observed = false;
    }
    for (const Verdict verdict :
         {Verdict::no_image, Verdict::ptx_too_new, Verdict::jit_disabled, Verdict::jit}) {
      if (auto finding = find_verdict_finding(file, verdict, fleet))
        inspection.findings.push_back(std::move(*finding));
    }
    add_ptx_findings(file, targets, inspection);
  }
  add_other_ptx(inspection);
  warn_of_gpus_between(targets, inspection);
  add_gaps(inspection);
  sort_findings(inspection.findings);
  std::ranges::move(cuda::describe_unusual_gpus(fleet.gpus), std::back_inserter(inspection.notes));
  if (std::ranges::any_of(fleet.gpus, cuda::is_tegra)) {
    inspection.notes.emplace_back(
        "On Tegra, NVIDIA does not promise that machine code for another GPU runs; the table "
        "assumes that it does.");
  }
}

}  // namespace jitprobe::commands::inspect
