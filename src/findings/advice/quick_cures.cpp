#include "findings/advice/quick_cures.h"

#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {

Fix advise_warm(const trace::Trace& trace, const std::string& advice) {
  if (!trace.path.empty())
    return {advice + ":", {shell_command({"jitprobe", "warm", "--from", trace.path})}};
  return {advice + ", save a trace with -o start.jitprobe, and then run:",
          {"jitprobe warm --from start.jitprobe"}};
}

void add_quick_cures(const Timeline& timeline, const LoadGroup& group, Fix& fix) {
  const trace::SamplingEnd* end = timeline.sampling.end;
  if (end == nullptr || end->cores == 0) return;
  Nanos all{};
  Nanos longest{};
  for (const Load* load : group) {
    if (load->jit != Load::Jit::compiled || is_compiling(timeline, *load)) return;
    all += timeline.spans[load->span].duration();
    longest = std::max(longest, timeline.spans[load->span].duration());
  }
  if (all < threshold::worth_a_cure) return;
  // Each module is compiled on one core, so the longest sets a floor.
  const auto on_all_cores = [&](double scale) {
    return std::max(
        longest, std::chrono::duration_cast<Nanos>(all * scale / static_cast<double>(end->cores)));
  };
  uint64_t used_bytes = 0;
  uint64_t file_bytes = 0;
  for (const trace::ImageContent* content : contents_of(timeline, group)) {
    used_bytes += content->ptx_bytes;
    file_bytes = std::max(file_bytes, content->file_ptx_bytes);
  }
  if (used_bytes != 0 && file_bytes >= used_bytes)
    fix.bake_time =
        human_time(on_all_cores(static_cast<double>(file_bytes) / static_cast<double>(used_bytes)));
  const Process& process = timeline.processes[group.front()->process];
  const bool has_cache = process.setting != nullptr && !process.setting->cache.empty() &&
                         process.setting->cache_errno == 0 &&
                         process.settings.disable_cache.empty() &&
                         process.settings.force_jit.empty();
  if (!has_cache || on_all_cores(1) * 2 > all) return;
  const Fix warm = advise_warm(
      *timeline.trace,
      format("the quickest cure fills the driver's cache before a first start, in about {} on {}",
             human_time(on_all_cores(1)), counted(end->cores, "core")));
  fix.quick_advice = warm.advice;
  fix.warm_command = warm.commands.front();
}

}  // namespace jitprobe::analysis
