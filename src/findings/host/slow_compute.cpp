#include "cuda/image/vendor.h"
#include "findings/catalogue.h"
#include "findings/host/slow_child.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "timeline/activities/native_calls.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

Finding compute_finding(const PathPart& work, std::string title, std::string evidence,
                        Lines lines) {
  if (!work.has_own_line()) {
    return work.finding(
        FindingId::slow_compute, Finding::Kind::needed, std::move(title), {std::move(evidence)},
        {.advice = "no setting is known to spare this. Look in the program's options "
                   "for one that turns this step off or keeps its result.",
         .risk = "none."},
        lines);
  }
  return work.finding(
      FindingId::slow_compute, Finding::Kind::cost, std::move(title), {std::move(evidence)},
      {.advice = "if the result is the same on each start, save it once and load it. If the start "
                 "does not need it, do it later or in another thread.",
       .risk = "a saved result goes stale when its inputs change."},
      lines);
}

// "1.2 s is in libfftw3.so.3, under fftw_plan_dft, which solve in app calls." Empty if little is.
std::string describe_native_calls(const Timeline& timeline, const PathPart& work) {
  const std::vector<NativeCall> calls = sum_native_calls(timeline, work.segments());
  if (calls.empty()) return "";
  const std::string& library = calls.front().library;
  Nanos time{};
  std::vector<std::string> entries;
  const NativeCall* named = nullptr;
  for (const NativeCall& each : calls) {
    if (each.library != library) continue;
    time += each.time;
    if (each.call.empty() || each.time < work.time() / 10) continue;
    if (std::ranges::count(entries, each.call) == 0) entries.push_back(each.call);
    if (named == nullptr) named = &each;
  }
  if (time < work.time() / 2) return "";
  const std::string text = format("{} is in {}", human_time(time), base_name(library));
  if (named == nullptr) return text + ".";
  return format("{}, under {}, called from {}.", text, listed(entries), short_place(named->caller));
}

Finding own_work_finding(const Timeline& timeline, const PathPart& work) {
  const std::string place = short_place(work.where());
  const PathPart main_part = work.by_inside().front();
  const std::string inside = short_place(main_part.inside());
  std::vector<std::string> evidence{describe_native_calls(timeline, work)};
  if (!inside.empty() &&
      (evidence[0].empty() || timeline.sampling.stacks[main_part.main_segment().frame].python != 0))
    evidence.insert(evidence.begin(),
                    format("{} of it is in {}.", human_time(main_part.time()), inside));
  std::erase(evidence, "");
  return compute_finding(work,
                         format("{} computes on the CPU", place.empty() ? "the program" : place),
                         join(evidence, " "), place.empty() ? Lines::added : Lines::in_title);
}

Finding library_finding(const Timeline& timeline, const PathPart& work) {
  const Text library = library_of(timeline, *work.segments().front());
  Finding finding = compute_finding(work, format("{} computes on the CPU", base_name(library)),
                                    describe_native_calls(timeline, work), Lines::left_out);
  finding.owner = library;
  finding.is_owner_in_evidence = false;
  return finding;
}

Findings find_slow_compute(const SampledStart& start) {
  // Without a Python frame, an interpreter is setting itself up or shutting down.
  const PathPart computing = start.path.only(ActivityKind::compute).only([&](const Segment& each) {
    const Frame& frame = start.frame_of(each);
    const auto process = start.timeline.sampling.processes.find(each.pid);
    // Time in the driver goes to launching kernels, or to waiting for them.
    if (image::is_libcuda(library_of(start.timeline, each)) || is_in_tool(start.timeline, each) ||
        start.path.place_of(each, FindingId::graph_capture) != nullptr)
      return false;
    return frame.python != 0 || frame.own != 0 ||
           process == start.timeline.sampling.processes.end() || process->second->python.empty() ||
           !process->second->gaps.empty();
  });
  const auto place_of = [&](const Segment& segment) {
    return computing.place_of(segment, FindingId::slow_compute);
  };
  // A library is the subject where the user's code has no line, as in a program built without -g.
  const auto library_without_line = [&](const Segment& segment) {
    const Frame& where = start.timeline.sampling.stacks[segment.where];
    return where.line == 0 ? library_of(start.timeline, segment) : Text();
  };
  const auto stands_out = [&](const PathPart& work) {
    return start.matters(work) && work.time() >= threshold::slow_function_in(start.total());
  };
  Findings findings;
  std::set<Text> libraries;
  for (const PathPart& work : computing.split_by(library_without_line)) {
    const Text library = library_without_line(*work.segments().front());
    if (library.empty() || !stands_out(work)) continue;
    findings.push_back(library_finding(start.timeline, work));
    libraries.insert(library);
  }
  const PathPart rest = computing.only(
      [&](const Segment& each) { return !libraries.contains(library_without_line(each)); });
  for (const PathPart& work : rest.only(place_of).split_by(place_of)) {
    if (start.matters(work))
      findings.push_back(work.finding(FindingId::slow_compute, Finding::Kind::cost,
                                      "the program computes on the CPU", {}, {}));
  }
  // A loop spreads its time over its lines, so they are weighed by function.
  const auto function_of = [&](const Segment& segment) {
    return start.timeline.sampling.stacks[segment.where].code;
  };
  for (const PathPart& work : rest.only(std::not_fn(place_of)).split_by(function_of)) {
    if (stands_out(work) && work.by_line().front().time() >= threshold::hot_line_in(work.time()))
      findings.push_back(own_work_finding(start.timeline, work));
  }
  return findings;
}

}  // namespace

const FindingType catalogue::slow_compute{
    .name = "slow-compute",
    .meaning =
        "The program computed for long on the CPU at one place, such as to fill weights with "
        "random numbers.",
    .advice =
        "Build models on the GPU or the meta device. Save other results, or compute them later.",
    .activity_rule = find_slow_compute};

}  // namespace jitprobe::analysis
