#include "timeline/activities/native_calls.h"

#include "support/symbol_names.h"
#include "support/views.h"

namespace jitprobe::analysis {
namespace {

class NativeCallSum {
 public:
  void add(const NativeCall& part) {
    const auto [sum, is_new] = sums_.try_emplace({part.library, part.call, part.caller}, part);
    if (is_new) return;
    sum->second.time += part.time;
    sum->second.count += part.count;
  }

  std::vector<NativeCall> longest_first() const {
    std::vector<NativeCall> calls;
    calls.reserve(sums_.size());
    for (const auto& [key, sum] : sums_) calls.push_back(sum);
    std::ranges::stable_sort(calls, std::greater{}, &NativeCall::time);
    return calls;
  }

 private:
  std::map<std::array<std::string, 3>, NativeCall> sums_;
};

}  // namespace

Text library_of(const Timeline& timeline, const Segment& segment) {
  const CallStacks& stacks = timeline.sampling.stacks;
  const trace::Code* entry = stacks[stacks[segment.frame].entry].code;
  const bool is_library = segment.kind == ActivityKind::compute && entry != nullptr &&
                          contains(base_name(entry->binary), ".so");
  return is_library ? entry->binary : Text();
}

std::vector<NativeCall> sum_native_calls(const Timeline& timeline,
                                         const std::vector<const Segment*>& segments) {
  const CallStacks& stacks = timeline.sampling.stacks;
  NativeCallSum sum;
  for (const Segment* segment : segments) {
    NativeCall part{.library = std::string(library_of(timeline, *segment)),
                    .time = segment->duration()};
    if (part.library.empty()) continue;
    const FrameIndex entry = stacks[segment->frame].entry;
    if (const FrameIndex caller = stacks.caller_of(entry); caller != 0) {
      part.call = readable_symbol(stacks[entry].code->function);
      part.caller = stacks.place_of(caller);
    }
    sum.add(part);
  }
  return sum.longest_first();
}

std::vector<NativeCall> sum_setup_calls(const Timeline& timeline, Nanos end) {
  NativeCallSum sum;
  for (const auto* call : timeline.trace->all<trace::SetupCall>()) {
    if (call->time < end) {
      sum.add({"", std::string(call->call), std::string(call->caller),
               std::min(call->end, end) - call->time, 1});
    }
  }
  return sum.longest_first();
}

}  // namespace jitprobe::analysis
