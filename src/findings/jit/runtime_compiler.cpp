#include <algorithm>
#include <map>
#include <set>

#include "cuda/variables/names.h"
#include "findings/rules.h"
#include "support/python_package.h"
#include "support/text.h"
#include "timeline/runtime_compiles.h"

namespace jitprobe::analysis {
namespace {

struct Framework {
  Text name;
  Text variable;
  Text default_place;  // Empty if it keeps nothing by default.
  Text short_name;
  Text also_needed;
  Text extra_command;
};

constexpr Framework triton{"Triton", variable::triton_cache, "~/.triton/cache", "triton"};
constexpr Framework inductor{"torch.compile", variable::inductor_cache, "/tmp/torchinductor_$USER",
                             "inductor"};
constexpr Framework torch_kernels{"PyTorch", variable::torch_kernel_cache, "~/.cache/torch/kernels",
                                  "torch-kernels"};
constexpr Framework torch_extensions{"a PyTorch extension", variable::torch_extensions,
                                     "~/.cache/torch_extensions", "torch-extensions"};
constexpr Framework cupy{"CuPy", variable::cupy_cache, "~/.cupy/kernel_cache", "cupy"};
constexpr Framework jax{"JAX", variable::jax_cache,
                        "",    "jax",
                        "",    "export JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0"};
constexpr Framework numba{"Numba", variable::numba_cache, "__pycache__", "numba",
                          " Only kernels with cache=True are kept."};

using Packages = std::set<Text>;

Packages loaded_packages(const Timeline& timeline) {
  Packages packages;
  for (const Span& span : timeline.spans) {
    if (span.activity == Activity::library_map) packages.insert(python_package_of(span.owner));
  }
  return packages;
}

const Framework* framework_of_call(const RuntimeCompile& compile, const Packages& packages) {
  const Text package = python_package_of(compile.owner);
  if (package.starts_with("cupy")) return &cupy;
  if (package.starts_with("jax")) return &jax;
  if (base_name(compile.owner).starts_with("libtorch")) return &torch_kernels;
  // Numba calls through NVIDIA's Python bindings, which anyone else may use too.
  const bool is_binding = package == "cuda" || base_name(compile.owner).starts_with("libffi");
  return is_binding && packages.contains("numba_cuda") ? &numba : nullptr;
}

const Framework* framework_of_process(const Timeline& timeline, const RuntimeCompile& compile,
                                      const Packages& packages) {
  const Process& process = timeline.processes[compile.process];
  // torch.compile sets this variable for its children, and puts Triton's cache below it.
  const Text inductor_folder =
      find_value(process.compiler_variables, variable::inductor_cache).value_or("");
  const Text triton_folder =
      find_value(process.compiler_variables, variable::triton_cache).value_or("");
  const bool is_ptxas = compile.compiler.starts_with("ptxas");
  const Text package = python_package_of(compile.owner);
  const bool is_tritons =
      packages.contains("triton") &&
      (is_ptxas ? package == "triton" || package == "torch" || !packages.contains("jaxlib")
                : compile.name.ends_with(".c"));
  if (!inductor_folder.empty() && (compile.name.starts_with(inductor_folder) ||
                                   (is_tritons && triton_folder.starts_with(inductor_folder))))
    return &inductor;
  if (is_tritons) return &triton;
  if (packages.contains("jaxlib") && (is_ptxas || compile.compiler == "nvlink")) return &jax;
  for (auto at = process.parent; at && packages.contains("torch");
       at = timeline.processes[*at].parent) {
    if (base_name(timeline.processes[*at].executable) == "ninja") return &torch_extensions;
  }
  return nullptr;
}

using Compiles = std::vector<const RuntimeCompile*>;

// "NVRTC was given 3 programs (a.cu, ...), for 0.50 s."
std::string describe(const Compiles& compiles) {
  using Cache = RuntimeCompile::Cache;
  const RuntimeCompile& slowest = **std::ranges::max_element(compiles, {}, &RuntimeCompile::time);
  Nanos time{};
  for (const RuntimeCompile* compile : compiles) time += compile->time;
  std::string text = format("{} {} {}", slowest.compiler, slowest.is_process ? "ran" : "was given",
                            counted(compiles.size(), slowest.is_process ? "time" : "program"));
  if (!slowest.name.empty())
    text += format(" ({}{})", base_name(slowest.name), compiles.size() == 1 ? "" : ", ...");
  text += ", for " + human_time(time);
  const auto hits =
      static_cast<uint64_t>(std::ranges::count(compiles, Cache::hit, &RuntimeCompile::cache));
  const auto misses =
      static_cast<uint64_t>(std::ranges::count(compiles, Cache::miss, &RuntimeCompile::cache));
  if (hits + misses != 0)
    text += format(", with {} and {} in the driver's cache", counted(hits, "hit"),
                   counted(misses, "miss", "misses"));
  return text + ".";
}

// Where the framework keeps its cache if its own variable is not set.
std::string default_place_of(const Framework& framework, const Process& process) {
  const auto value_of = [&](Text name) {
    return find_value(process.compiler_variables, name).value_or("");
  };
  Text place = framework.default_place;
  // torch.compile has put the folder into its variable, below TMPDIR if that is set.
  if (&framework == &inductor && !value_of(inductor.variable).empty())
    return std::string(value_of(inductor.variable));
  if (&framework == &triton && !value_of(variable::triton_home).empty() && consume(place, "~"))
    return format("{}{}", value_of(variable::triton_home), place);
  if (!value_of(variable::user_caches).empty() && consume(place, "~/.cache"))
    return format("{}{}", value_of(variable::user_caches), place);
  return std::string(place);
}

Fix advise(const Framework* framework, const Process& process, bool is_process) {
  if (framework == nullptr) {
    return {is_process
                ? "compile ahead of time, or have the program keep the result and use it again."
                : "compile ahead of time, or have the program keep the cubin. Where the driver's "
                  "cache has hits, keep that too."};
  }
  const Text chosen = find_value(process.compiler_variables, framework->variable).value_or("");
  Fix fix;
  // torch.compile sets its variable by itself, to a folder below /tmp.
  if (!chosen.empty() && !contains(chosen, "/torchinductor_")) {
    fix.advice = format("keep {} ({}) between starts; in a container, put it on a volume.{}",
                        chosen, framework->variable, framework->also_needed);
  } else {
    fix.advice = format("{}.{} Name a folder that lasts (in a container, a volume):",
                        framework->default_place.empty()
                            ? "by default it keeps nothing"
                            : format("the next start is spared this if {} is still there",
                                     default_place_of(*framework, process)),
                        framework->also_needed);
    fix.commands = {format("export {}=\"/var/tmp/{}-cache-$(id -u)\"", framework->variable,
                           framework->short_name),
                    format("mkdir -p \"${}\"", framework->variable)};
  }
  if (!framework->extra_command.empty()) fix.commands.emplace_back(framework->extra_command);
  return fix;
}

Finding finding_for(const Timeline& timeline, const Framework* framework,
                    const Compiles& compiles) {
  const RuntimeCompile& slowest = **std::ranges::max_element(compiles, {}, &RuntimeCompile::time);
  const std::string owner = slowest.owner.empty() ? std::string(unknown_owner) : slowest.owner;
  const Text unnamed =
      slowest.is_process || slowest.owner.empty() ? "the program" : base_name(owner);
  Finding finding{
      .id = "runtime-compiler",
      .kind = framework == nullptr ? Finding::Kind::cost : Finding::Kind::avoidable,
      .owner = owner,
      .title =
          format("{} compiles code at run time", framework == nullptr ? unnamed : framework->name),
      .fix = advise(framework, timeline.processes[slowest.process], slowest.is_process)};
  std::map<Text, Compiles> by_compiler;
  for (const RuntimeCompile* compile : compiles) {
    by_compiler[compile->compiler].push_back(compile);
    finding.spans.insert(finding.spans.end(), compile->spans.begin(), compile->spans.end());
  }
  std::vector<std::string> sentences;
  sentences.reserve(by_compiler.size());
  for (const auto& [compiler, own] : by_compiler) sentences.push_back(describe(own));
  finding.evidence = join(sentences, " ");
  return finding;
}

}  // namespace

Findings find_runtime_compilers(const Timeline& timeline) {
  const std::vector<RuntimeCompile> compiles = find_runtime_compiles(timeline);
  if (compiles.empty()) return {};
  const Packages packages = loaded_packages(timeline);
  std::map<Text, std::pair<const Framework*, Compiles>> groups;
  for (const RuntimeCompile& compile : compiles) {
    if (compile.is_query) continue;
    const Framework* framework = compile.is_process
                                     ? framework_of_process(timeline, compile, packages)
                                     : framework_of_call(compile, packages);
    auto& group = groups[framework != nullptr ? framework->name
                         : compile.is_process ? Text()
                                              : compile.owner];
    group.first = framework;
    group.second.push_back(&compile);
  }
  Findings findings;
  for (const auto& [name, group] : groups)
    findings.push_back(finding_for(timeline, group.first, group.second));
  return findings;
}

}  // namespace jitprobe::analysis
