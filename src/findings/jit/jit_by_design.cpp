#include "findings/jit/jit_by_design.h"

#include "cuda/image/vendor.h"
#include "findings/advice/quick_cures.h"
#include "findings/catalogue.h"
#include "findings/load_groups.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

// The CUDA runtime loads the kernels that a file registers by other calls.
bool is_ptx_loaded_on_demand(const Timeline& timeline, const Load& load) {
  const auto is_ptx = [](const image::Entry& entry) { return entry.kind == image::CodeKind::ptx; };
  return !load.entries.empty() && std::ranges::all_of(load.entries, is_ptx) &&
         timeline.spans[load.span].record->call.starts_with("cuModuleLoadData");
}

Finding by_design_finding(const Timeline& timeline, const LoadGroup& group) {
  const Load& load = *group.front();
  const Text name = base_name(load.owner);
  return {.id = FindingId::jit_by_design,
          .kind = Finding::Kind::cost,
          .owner = owner_or_unknown(load),
          .title = format("{} compiles some kernels by design",
                          image::is_vendor_library(load.owner) ? std::string(name)
                                                               : format("cuFFT, within {},", name)),
          .evidence = format("NVIDIA ships them only as PTX, for every GPU, so the driver {}.",
                             describe_jit(timeline, group)),
          .fix = load.in_file ? advise_warm(*timeline.trace,
                                            "keep the cache between starts. To fill a new one "
                                            "ahead of time, as for an image")
                              : Fix{"keep the cache between starts."},
          .spans = jit_spans_of(group)};
}

Findings find_jit_by_design(const Timeline& timeline) {
  const ShippedAsPtx is_by_design(timeline);
  const auto needs_jit = [&](const Load& load) {
    return load.jit != Load::Jit::none && is_by_design(load);
  };
  Findings findings;
  for (const auto& [owner, group] : group_by_owner(timeline, needs_jit))
    findings.push_back(by_design_finding(timeline, group));
  return findings;
}

}  // namespace

ShippedAsPtx::ShippedAsPtx(const Timeline& timeline) : timeline_(timeline) {
  // Linked statically, cuFFT shows by its kernels. Its helpers' images hold the same entries.
  for (const Load& load : timeline.loads) {
    if (!is_ptx_loaded_on_demand(timeline, load)) continue;
    for (const trace::ImageContent* content : contents_of(timeline, {&load})) {
      if (contains(content->first_kernel, "loadstore_modifier_t") &&
          contains(content->first_kernel, "_fft"))
        static_cufft_.emplace(load.owner, load.entries);
    }
  }
}

bool ShippedAsPtx::operator()(const Load& load) const {
  return is_ptx_loaded_on_demand(timeline_, load) &&
         (image::is_vendor_library(load.owner) ||
          static_cufft_.contains({load.owner, load.entries}));
}

const FindingType catalogue::jit_by_design{
    .name = "jit-by-design",
    .meaning =
        "One of NVIDIA's libraries, such as cuFFT, ships some kernels only as PTX, so the driver "
        "compiles them on every GPU. No build or release avoids that.",
    .advice = "Keep the cache between starts. jitprobe warm --from TRACE fills it ahead of time.",
    .rule = find_jit_by_design};

}  // namespace jitprobe::analysis
