#include "findings/load_groups.h"

#include <set>

#include "cuda/arch/names.h"
#include "findings/advice/bake_line.h"
#include "findings/advice/rebuild.h"
#include "findings/advice/settings.h"
#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::analysis {

std::map<Text, LoadGroup> group_by_owner(const Timeline& timeline,
                                         const std::function<bool(const Load&)>& wanted) {
  std::map<Text, LoadGroup> groups;
  for (const Load& load : timeline.loads) {
    if (wanted(load)) groups[load.owner].push_back(&load);
  }
  return groups;
}

std::string owner_or_unknown(const Load& load) {
  return std::string(load.owner.empty() ? unknown_owner : load.owner);
}

std::string subject_of(const Load& load) {
  if (load.owner.empty()) return "an unknown image";
  if (load.in_file) return std::string(base_name(load.owner));
  return format("an image that {} loaded from memory", base_name(load.owner));
}

std::vector<const trace::ImageContent*> contents_of(const Timeline& timeline,
                                                    const LoadGroup& group) {
  std::set<std::pair<Text, uint64_t>> images;
  for (const Load* load : group)
    images.emplace(load->owner, timeline.spans[load->span].record->address);
  std::vector<const trace::ImageContent*> contents;
  for (const auto& image : images) {
    if (const auto found = timeline.contents.find(image); found != timeline.contents.end())
      contents.push_back(found->second);
  }
  return contents;
}

std::string describe_code(const Timeline& timeline, const LoadGroup& group) {
  const Load& any = *group.front();
  std::set<uint64_t> addresses;
  for (const Load* load : group) addresses.insert(timeline.spans[load->span].record->address);
  // Of a guessed image, sometimes only the file is known.
  const bool has_addresses =
      any.in_file && !(timeline.spans[any.span].has_guessed_image && addresses.contains(0));
  const size_t modules = has_addresses ? addresses.size() : group.size();

  const trace::ImageContent* example = nullptr;
  uint64_t kernels = 0;
  for (const trace::ImageContent* content : contents_of(timeline, group)) {
    if (content->kernel_count == 0) continue;
    addresses.erase(content->address);
    kernels += content->kernel_count;
    if (example == nullptr) example = content;
  }
  if (example == nullptr) return counted(modules, "module");
  const std::string amount =
      addresses.empty() ? counted(kernels, "kernel") : counted(modules, "module");
  const std::string name = example->source_name.empty() ? demangled(example->first_kernel)
                                                        : std::string(example->source_name);
  const bool names_all = modules == 1 && (kernels == 1 || !example->source_name.empty());
  return format("{} ({}{})", amount, name, names_all ? "" : ", ...");
}

bool is_compiling(const Timeline& timeline, const Load& load) {
  return timeline.spans[load.span].unfinished;
}

std::string describe_jit(const Timeline& timeline, const LoadGroup& group) {
  std::map<Text, LoadGroup> by_phrase;
  for (const Load* load : group) {
    Text phrase = "read {} from its cache";
    if (load->jit == Load::Jit::compiled)
      phrase = is_compiling(timeline, *load) ? "was still compiling {}" : "compiled {}";
    if (load->jit == Load::Jit::unseen)
      phrase = "needed JIT code for {}; no compile was seen, which points to its cache";
    // The probe does not watch the driver's compiler for Tile IR.
    if (load->jit == Load::Jit::unseen && load->needs_tile_jit)
      phrase = "had to compile {}, or find that in its cache";
    by_phrase[phrase].push_back(load);
  }
  std::vector<std::string> parts;
  parts.reserve(by_phrase.size());
  for (const auto& [phrase, loads] : by_phrase)
    parts.push_back(format(fmt::runtime(phrase), describe_code(timeline, loads)));
  return join(parts, ", and ");
}

std::vector<size_t> jit_spans_of(const LoadGroup& group) {
  std::vector<size_t> spans;
  for (const Load* load : group)
    spans.insert(spans.end(), load->jit_spans.begin(), load->jit_spans.end());
  return spans;
}

bool is_made_at_run_time(const Load& load) {
  return !load.in_file && !load.failure && !load.needs_tile_jit &&
         (is_third_party(load.owner) || !python_package_of(load.owner).empty() ||
          (load.is_generated && contains(base_name(load.owner), ".so")));
}

Fix advise_rebuild(const Timeline& timeline, const Load& load) {
  if (load.gpus_lacking.empty()) {
    return {"unknown, since what the image holds does not explain it or could not be read."};
  }
  if (is_made_at_run_time(load))
    return {
        "keep the driver's cache between starts, and to a new machine or container, bring it "
        "along."};
  if (load.is_generated && load.in_file) {
    return {format("the file is built at run time, so give whatever builds it this target. For a "
                   "PyTorch extension, unset TORCH_CUDA_ARCH_LIST; for nvcc, add:"),
            {gencode_flags(load.gpus_lacking)}};
  }
  const auto contents = contents_of(timeline, {&load});
  Build build{load.owner, load.entries};
  if (!contents.empty() && contents.front()->toolkit != 0)
    build.toolkit = contents.front()->toolkit;
  if (const auto& devices = timeline.processes[load.process].devices; !devices.empty())
    build.drivers_cuda_version = devices.front()->cuda_version;
  build.is_for_linking = timeline.spans[load.span].record->call.starts_with("cuLinkAdd");
  if (load.in_file || is_third_party(load.owner)) {
    Fix fix = advise_machine_code(build, load.gpus_lacking, load.in_file && !load.failure);
    if (load.in_file) fix.bake_command = bake_line_for_jit(build, load.gpus_lacking);
    return fix;
  }
  if (load.needs_tile_jit) return advise_tileiras("kernel.tilebc", load.gpus_lacking);
  const std::vector<cuda::Arch> targets =
      with_shadowed_targets(with_suffixes_of(load.entries, load.gpus_lacking), load.entries, {});
  return {
      format("load machine code instead. With NVRTC, compile for {} and take the cubin; with nvcc, "
             "build the image with:",
             cuda::gpu_names(targets)),
      {"-fatbin " + gencode_flags(targets)}};
}

std::string assignment_seen(const Process& process, Text variable) {
  return assignment_in(process.setting->variables, variable);
}

Text forcing_variable(const Timeline& timeline, const Load& load) {
  const DriverSettings& settings = timeline.processes[load.process].settings;
  return load.needs_tile_jit ? settings.force_tile_jit : settings.force_jit;
}

bool is_forced(const Timeline& timeline, const Load& load) {
  return !forcing_variable(timeline, load).empty();
}

}  // namespace jitprobe::analysis
