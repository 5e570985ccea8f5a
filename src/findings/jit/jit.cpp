#include "cuda/arch/names.h"
#include "cuda/image/names.h"
#include "findings/advice/quick_cures.h"
#include "findings/advice/rebuild.h"
#include "findings/catalogue.h"
#include "findings/jit/jit_by_design.h"
#include "findings/load_groups.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

using Jit = Load::Jit;

// Where the image is unknown, the files that it may be in are still worth knowing.
void name_candidates(const Timeline& timeline, const Load& load, Finding& finding) {
  std::vector<std::string> files;
  for (const auto* found : timeline.trace->all<trace::FoundImage>()) {
    if (found->pid == timeline.processes[load.process].pid && found->cache_entry.empty() &&
        !found->is_unreached)
      files.emplace_back(found->file);
  }
  if (files.empty()) return;
  finding.evidence += format(" Of the files that it loaded, {} would need JIT.", listed(files));
  files.insert(files.begin(), {"jitprobe", "inspect"});
  finding.fix = {format("record it again with {} the file. This gives the fix for each of them:",
                        timeline.trace->header.is_from_windows()
                            ? "the cache on, which names"
                            : "the cache on and the loader source, which name"),
                 {shell_command(files)}};
}

uint64_t ptx_size_of(const std::vector<const trace::ImageContent*>& contents) {
  uint64_t bytes = 0;
  for (const trace::ImageContent* content : contents) bytes += content->ptx_bytes;
  return bytes;
}

std::string describe_cold_start(const Timeline& timeline, const LoadGroup& group) {
  // For each MiB of PTX; docs/benchmarks.md has the measurements.
  constexpr Nanos fastest = std::chrono::seconds(1);
  constexpr Nanos slowest = std::chrono::seconds(4);
  const uint64_t bytes = ptx_size_of(contents_of(timeline, group));
  const auto time_at = [bytes](Nanos rate) {
    return human_time(
        std::chrono::duration_cast<Nanos>(rate * (static_cast<double>(bytes) / (1U << 20U))));
  };
  return format(
      " With an empty cache, as in a new container, it is compiled again{}; jitprobe "
      "compare measures that start.",
      bytes == 0 ? ""
                 : format(", which for {} of PTX usually takes {} to {}", human_size(bytes),
                          time_at(fastest), time_at(slowest)));
}

Finding jit_finding(const Timeline& timeline, const LoadGroup& group) {
  // bake cannot finish a file that has Tile IR, so such a load decides the fix.
  const auto tile_load = std::ranges::find_if(group, &Load::needs_tile_jit);
  Load load = tile_load == group.end() ? *group.front() : **tile_load;
  // The file's other loads may have been for other GPUs.
  for (const Load* each : group) {
    for (const cuda::Arch gpu :
         each->gpus == load.gpus ? std::vector<cuda::Arch>() : each->gpus_lacking) {
      if (std::ranges::count(load.gpus_lacking, gpu) == 0) load.gpus_lacking.push_back(gpu);
    }
  }
  Finding finding{.id = FindingId::jit,
                  .owner = owner_or_unknown(load),
                  .fix = advise_rebuild(timeline, load),
                  .spans = jit_spans_of(group)};
  if (load.gpus_lacking.empty()) {
    finding.title = format("the driver needed its JIT compiler for {}", subject_of(load));
    finding.evidence =
        format("It {}. Why is unknown: {}.", describe_jit(timeline, group),
               load.entries.empty() ? "the image could not be read"
                                    : "the image holds " + image::describe_entries(load.entries));
    if (load.owner.empty()) name_candidates(timeline, load, finding);
  } else if (is_made_at_run_time(load)) {
    finding.kind = Finding::Kind::cost;
    finding.title =
        format("{} makes PTX as it runs, which the driver has to compile", base_name(load.owner));
    finding.evidence = format("The driver {}.", describe_jit(timeline, group));
  } else {
    finding.title = format("{} has no machine code for {}", subject_of(load),
                           cuda::gpu_names(load.gpus_lacking));
    finding.evidence = format("It holds {}, so the driver {}.",
                              image::describe_entries(load.entries), describe_jit(timeline, group));
  }
  for (const Load* each : group) {
    if (each->jit == Jit::unseen) finding.spans.push_back(each->span);
    finding.is_hidden_by_cache |= each->jit != Jit::compiled;
  }
  const auto contents = contents_of(timeline, group);
  // Frameworks keep a few tiny kernels as PTX, which no cold start would notice.
  if (is_third_party(load.owner) && ptx_size_of(contents) < threshold::tiny_ptx_bytes &&
      (!contents.empty() || !load.in_file))
    finding.is_hidden_by_cache = false;
  if (finding.is_hidden_by_cache && !load.needs_tile_jit)
    finding.evidence += describe_cold_start(timeline, group);
  if (load.in_file && !load.is_generated && !load.needs_tile_jit && !load.gpus_lacking.empty())
    add_quick_cures(timeline, group, finding.fix);
  if (std::ranges::any_of(contents, &trace::ImageContent::is_debug)) {
    finding.evidence += format(
        " It was built with -G, which leaves {} of unoptimised PTX with debug data. For code with "
        "many templates, that takes several times as long to compile as a release build.",
        human_size(ptx_size_of(contents)));
  }
  finding.observed = std::ranges::any_of(group, [&](const Load* each) {
    return each->jit != Jit::unseen && !is_compiling(timeline, *each) &&
           !timeline.spans[each->span].has_guessed_image &&
           (each->in_file || !timeline.processes[each->process].clues);
  });
  return finding;
}

// A start that was cut short may not have come to the code that needs JIT, and without the driver's
// calls a read of the cache is not seen.
void predict_jit(const Timeline& timeline, Findings& findings) {
  for (const auto* found : timeline.trace->all<trace::FoundImage>()) {
    const auto process = std::ranges::find_if(timeline.processes, [found](const Process& each) {
      return each.pid == found->pid && !each.devices.empty();
    });
    if (!found->is_unreached || process == timeline.processes.end() ||
        std::ranges::count(findings, found->file, &Finding::owner) != 0)
      continue;
    const Build build{found->file, image::parse_entries(found->entries)};
    const std::vector<cuda::Arch> gpus{{process->devices.front()->capability}};
    findings.push_back(
        {.id = FindingId::jit,
         .owner = std::string(found->file),
         .title =
             format("{} has no machine code for {}", base_name(found->file), cuda::gpu_names(gpus)),
         .evidence = format(
             "It is loaded, and holds {}. {} the driver compiles it, unless its cache has it.",
             image::describe_entries(build.entries),
             process->clues ? "Whether that code ran was not seen. When it does,"
                            : "The run had not come to that code yet. When it does,"),
         .fix = advise_machine_code(build, gpus, true),
         .observed = false});
  }
}

Findings find_jit(const Timeline& timeline) {
  const ShippedAsPtx is_by_design(timeline);
  const auto needs_jit = [&](const Load& load) {
    if (is_by_design(load)) return false;
    // Under forced JIT, only an image known to lack machine code would be compiled anyway.
    return load.jit != Jit::none && (!is_forced(timeline, load) || !load.gpus_lacking.empty());
  };
  Findings findings;
  for (const auto& [owner, group] : group_by_owner(timeline, needs_jit))
    findings.push_back(jit_finding(timeline, group));
  predict_jit(timeline, findings);
  return findings;
}

}  // namespace

const FindingType catalogue::jit{
    .name = "jit",
    .meaning =
        "A file has no machine code for this GPU, so the driver "
        "compiles its PTX or Tile IR, or reads the result from its cache.",
    .advice =
        "Rebuild it with -gencode for this GPU. If you cannot, jitprobe bake adds the machine code "
        "to the file, and jitprobe warm fills the driver's cache.",
    .rule = find_jit,
    .also_reported_by = {.inspect = true}};

}  // namespace jitprobe::analysis
