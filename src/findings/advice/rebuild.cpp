#include "findings/advice/rebuild.h"

#include <set>

#include "cuda/arch/gpu_table.h"
#include "cuda/arch/names.h"
#include "cuda/arch/toolkits.h"
#include "cuda/image/vendor.h"
#include "findings/advice/settings.h"
#include "findings/framework_match.h"
#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

using cuda::Arch;
using Suffix = Arch::Suffix;

// `pattern` is as `target` in Framework::Rebuild.
std::vector<std::string> spell(const std::vector<Arch>& targets, std::string_view pattern) {
  std::vector<std::string> names;
  for (const Arch target : targets) {
    std::string dotted = cuda::to_string(target);
    dotted.insert(std::to_string(target.major_version()).size(), ".");
    names.push_back(format(fmt::runtime(pattern), dotted, cuda::to_string(target)));
  }
  return names;
}

std::optional<int> toolkit_of(const Build& build) {
  std::optional<int> toolkit = build.toolkit;
  for (const image::Entry& entry : build.entries) {
    if (entry.kind == image::CodeKind::ptx)
      toolkit = std::max(toolkit, cuda::toolkit_of_ptx(entry.ptx_version));
  }
  return toolkit;
}

struct Choice {
  std::vector<Arch> targets;
  std::string toolkit;  // What to say about it: empty if the file's own will do.
};

Choice choose_targets(const Build& build, const std::vector<Arch>& gpus,
                      const image::Entries& kept) {
  std::vector<Arch> wanted = with_suffixes_of(build.entries, gpus);
  const std::optional<int> toolkit = toolkit_of(build);
  std::set<Arch> within_reach;
  const bool is_enough = std::ranges::all_of(wanted, [&](Arch gpu) {
    const auto target = cuda::best_target(toolkit, gpu);
    if (target) within_reach.insert(*target);
    return target.has_value();
  });
  if (is_enough)
    return {with_shadowed_targets({within_reach.begin(), within_reach.end()}, build.entries, kept)};
  // A GPU that runs the code of an older one loses it if the newer toolkit has dropped that target.
  for (const Arch gpu : build.fleet) {
    const auto picked = image::select_entry(build.entries, {.gpu = gpu}).entry;
    if (picked && cuda::toolkit_that_dropped(build.entries[*picked].arch) &&
        std::ranges::count(gpus, gpu) == 0)
      wanted.insert(std::ranges::lower_bound(wanted, gpu), gpu);
  }
  wanted = with_shadowed_targets(wanted, build.entries, kept);
  const auto needed = toolkits_for(wanted);
  if (!needed) return {wanted, ", in two builds since no one toolkit has all these targets,"};
  if (!toolkit) return {wanted, format(", using {},", *needed)};
  return {wanted, format(", using {} in place of {},", *needed, cuda::cuda_version_name(*toolkit))};
}

}  // namespace

std::string gencode_flags(const std::vector<Arch>& targets) {
  return join(spell(targets, "-gencode arch=compute_{1},code=sm_{1}"), " ");
}

std::vector<Arch> with_suffixes_of(const image::Entries& entries, std::vector<Arch> gpus) {
  constexpr int first_with_specific = 90;
  constexpr int first_with_family = 100;
  for (Arch& gpu : gpus) {
    // The suffix comes from the entry that this GPU would use, or else from the least narrow one.
    const auto picked = image::select_entry(entries, {.gpu = gpu}).entry;
    const auto plainest = std::ranges::min_element(
        entries, {}, [](const image::Entry& entry) { return entry.arch.suffix; });
    if (plainest == entries.end() || gpu.number < first_with_specific) continue;
    gpu.suffix = (picked ? entries[*picked] : *plainest).arch.suffix;
    if (gpu.suffix == Suffix::family && gpu.number < first_with_family)
      gpu.suffix = Suffix::specific;
  }
  return gpus;
}

std::vector<Arch> with_shadowed_targets(const std::vector<Arch>& targets,
                                        const image::Entries& entries, image::Entries kept) {
  std::set<Arch> all(targets.begin(), targets.end());
  for (const Arch target : targets) kept.push_back({image::CodeKind::cubin, target});
  for (const cuda::KnownGpu& known : cuda::known_gpus()) {
    const auto before = image::select_entry(entries, {.gpu = {known.number}}).entry;
    const auto now = image::select_entry(kept, {.gpu = {known.number}}).entry;
    if (!before || !now || kept[*now].arch >= entries[*before].arch) continue;
    all.insert(entries[*before].arch);
    kept.push_back({image::CodeKind::cubin, entries[*before].arch});
  }
  return {all.begin(), all.end()};
}

std::optional<std::string> toolkits_for(const std::vector<Arch>& targets) {
  int oldest = 0;
  std::optional<int> too_new;
  for (const Arch target : targets) {
    const auto first_toolkit = cuda::first_toolkit_for(target);
    if (!first_toolkit) return "a toolkit that knows " + cuda::sm_name(target);
    oldest = std::max(oldest, *first_toolkit);
    if (const auto dropped = cuda::toolkit_that_dropped(target))
      too_new = std::min(*dropped, too_new.value_or(*dropped));
  }
  const std::string from = "CUDA " + cuda::cuda_version_name(oldest);
  if (!too_new) return from + " or later";
  if (oldest >= *too_new) return std::nullopt;
  return format("{} to {}.x", from, *too_new / 1000 - 1);
}

Fix advise_machine_code(const Build& build, const std::vector<Arch>& gpus, bool can_be_warmed) {
  const std::string_view path = build.path;
  const std::string names = cuda::gpu_names(gpus);
  const bool is_for_windows = users_shell == Shell::powershell;
  can_be_warmed &= !is_for_windows;
  if (is_from_nvidia(path)) {
    return {format(
        "only NVIDIA can rebuild it: install a release of it that supports {}.{}", names,
        can_be_warmed ? " Until then, jitprobe warm compiles it ahead of time on all cores." : "")};
  }
  if (path.ends_with(".ptx")) {
    const std::string fatbin = std::string(first(path, path.size() - 4)) + ".fatbin";
    return {
        .advice = "compile it ahead of time, and load the result in its place:",
        .commands = {format("nvcc -fatbin {}{} -o {} {}", build.is_for_linking ? "-rdc=true " : "",
                            gencode_flags(with_suffixes_of(build.entries, gpus)),
                            shell_word(fatbin), shell_word(path))},
        .makes_fatbin = true};
  }
  if (path.ends_with(".tilebc")) return advise_tileiras(path, gpus);
  if (const Framework* framework = framework_of_file(path);
      framework != nullptr && !framework->rebuild.setting.empty()) {
    // Its setting replaces all targets, so the GPUs that have code today must be in it too.
    std::set<Arch> all(gpus.begin(), gpus.end());
    all.insert(build.fleet.begin(), build.fleet.end());
    const auto [targets, toolkit] = choose_targets(build, {all.begin(), all.end()}, {});
    const Framework::Rebuild& rebuild = framework->rebuild;
    const std::string value = join(spell(targets, rebuild.target), rebuild.separator);
    std::string_view exported = rebuild.setting;
    return {
        format("install a build of {} that supports {}, or build it{} with:",
               rebuild.part.empty() ? framework->name : rebuild.part, names, toolkit),
        {consume(exported, "export ") ? export_command(next_field(exported, '='), value)
                                      : format(fmt::runtime(rebuild.setting), shell_word(value))}};
  }
  const auto [targets, toolkit] = choose_targets(build, gpus, build.entries);
  const std::string project_setting =
      is_for_windows ? format("Visual Studio: add {} to CUDA C/C++ > Device > Code Generation; ",
                              join(spell(targets, "compute_{1},sm_{1}"), ";"))
                     : "";
  Fix fix{format("rebuild it{} with this nvcc flag ({}CMake: add {} to CMAKE_CUDA_ARCHITECTURES):",
                 toolkit, project_setting, join(spell(targets, "{1}-real"), ";")),
          {gencode_flags(targets)}};
  if (const std::string_view package = python_package_of(path); !package.empty())
    fix.advice.insert(0, format("install a build of {} that supports {}, or ", package, names));
  const auto is_special = [](const image::Entry& entry) {
    return entry.arch.suffix != Suffix::none;
  };
  if (!build.entries.empty() && std::ranges::all_of(build.entries, is_special) &&
      !image::select_entry(build.entries, {.gpu = gpus.front()}).entry)
    fix.advice.insert(0, "port any code that uses the special instructions of its GPU, and ");
  return fix;
}

Fix advise_tileiras(std::string_view bytecode, const std::vector<Arch>& gpus) {
  Fix fix{"compile the Tile IR ahead of time, and load the result in its place:"};
  for (const Arch gpu : gpus) {
    const std::string name = cuda::sm_name(gpu);
    const std::string cubin = format("{}.{}.cubin", first(bytecode, bytecode.rfind('.')), name);
    fix.commands.push_back(
        shell_command({"tileiras", "--gpu-name", name, "-o", cubin, std::string(bytecode)}));
  }
  return fix;
}

bool is_from_nvidia(std::string_view path) {
  return image::is_vendor_library(path) || python_package_of(path) == "nvidia";
}

bool is_third_party(std::string_view path) {
  return is_from_nvidia(path) || framework_of_file(path) != nullptr;
}

}  // namespace jitprobe::analysis
