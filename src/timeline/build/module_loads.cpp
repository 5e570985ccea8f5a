#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "cuda/arch/releases.h"
#include "cuda/driver/errors.h"
#include "cuda/image/names.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

using namespace std::chrono_literals;
using image::Verdict;

// With the driver's wait for the cache's lock.
constexpr Nanos longest_cache_read = 500ms;

void judge(Load& load, const trace::Span& span, const Process& process) {
  load.entries = image::parse_entries(span.entries);
  const std::vector<image::Entries> inputs = image::parse_link_inputs(span.link_inputs);
  if (load.entries.empty() && inputs.empty()) return;

  const image::Entries linked = load.entries;
  load.lacks_portable_ptx =
      image::judge_image(linked, inputs, {image::future_gpu}) == Verdict::no_image;
  std::set<Verdict> verdicts;
  for (const trace::Device* device : process.devices) {
    image::Host host{.gpu = {device->capability}};
    if (image::judge_image(linked, inputs, host) != Verdict::native &&
        std::ranges::count(load.gpus_lacking, host.gpu) == 0) {
      load.gpus_lacking.push_back(host.gpu);
      // Of a device link, the input that lacks machine code is the one to describe.
      const auto lacking = std::ranges::find_if(inputs, [&host](const image::Entries& input) {
        return image::select_entry(input, host).verdict != Verdict::native;
      });
      if (lacking != inputs.end()) load.entries = *lacking;
    }
    if (const auto release = image::release_of_cuda_version(device->cuda_version))
      host.newest_ptx = release->ptx;
    host.force_jit = !process.settings.force_jit.empty();
    host.disable_jit = !process.settings.disable_jit.empty();
    verdicts.insert(image::judge_image(linked, inputs, host));
  }
  // Which of several GPUs a load was for is not recorded.
  if (verdicts.size() == 1) load.verdict = *verdicts.begin();
}

void add_load(Timeline& timeline, size_t index) {
  Work& work = timeline.works[index];
  Load load{.work = index, .process = work.process};
  if (work.activity == Activity::module_load) {
    load.in_file = !work.span->file.empty();
    load.owner = load.in_file ? work.span->file : work.span->caller;
    judge(load, *work.span, timeline.processes[work.process]);
  }
  work.load = timeline.loads.size();
  timeline.loads.push_back(std::move(load));
}

// Handles are reused after an unload, so calls are tied to loads in order of time.
void tie_calls_to_loads(Timeline& timeline) {
  std::vector<size_t> order(timeline.works.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return timeline.works[index].start; });
  std::map<std::pair<size_t, uint64_t>, size_t> load_of_handle;
  for (const size_t index : order) {
    Work& work = timeline.works[index];
    if (!is_driver_call(work.activity)) continue;
    const std::pair handle(work.process, work.outcome.module);
    if (work.activity == Activity::module_load) {
      add_load(timeline, index);
      if (handle.second != 0) load_of_handle[handle] = timeline.loads.size() - 1;
    } else if (const auto known = load_of_handle.find(handle); known != load_of_handle.end()) {
      work.load = known->second;
      timeline.loads[known->second].used |= work.outcome.result == 0 && !work.unfinished;
    }
    // Of a device link with nothing usable, the driver says only that the kernel is not there.
    const bool is_empty_link = work.outcome.result == driver_error::not_found && work.load &&
                               timeline.loads[*work.load].verdict == Verdict::no_image;
    if (!driver_error::is_load_error(work.outcome.result) && !is_empty_link) continue;
    if (!work.load) add_load(timeline, index);
    auto& failure = timeline.loads[*work.load].failure;
    failure = failure.value_or(index);
  }
}

void tie_jit_to_load(Timeline& timeline, size_t index) {
  Work& work = timeline.works[index];
  const auto call = enclosing_call(timeline, work);
  // NVRTC uses the driver's cache too, but has no image, and a load there is not always a hit.
  if (call && timeline.works[*call].activity == Activity::runtime_compile) return;
  // So does a compiler that is linked into the program, whose calls are not seen.
  if (!call && is_cache_work(work.activity)) return;
  if (!timeline.works[call.value_or(index)].load) add_load(timeline, call.value_or(index));
  work.load = timeline.works[call.value_or(index)].load;
  timeline.loads[*work.load].jit_work.push_back(index);
}

bool has_work(const Timeline& timeline, const Load& load, Activity activity) {
  return std::ranges::any_of(load.jit_work, [&](size_t index) {
    return timeline.works[index].activity == activity && timeline.works[index].outcome.result == 0;
  });
}

bool was_a_compile(const Timeline& timeline, const Work& call) {
  if (call.parent && timeline.works[*call.parent].activity == Activity::jit_compile) return true;
  const auto outer = enclosing_call(timeline, call);
  const auto index = outer ? timeline.works[*outer].load : std::nullopt;
  const Load* load = index ? &timeline.loads[*index] : nullptr;
  if (load != nullptr) {
    // Where CUPTI has recorded the compile too, the other calls into the library are none.
    if (has_work(timeline, *load, Activity::jit_compile)) return call.span->id != 0;
    // An entry that is cut is opened too, and then replaced.
    if (has_work(timeline, *load, Activity::cache_miss) ||
        has_work(timeline, *load, Activity::cache_store))
      return true;
    if (has_work(timeline, *load, Activity::cache_load)) return looks_like_compile(call);
  }
  if (load != nullptr && load->verdict) return load->verdict == Verdict::jit;
  return looks_like_compile(call);
}

// CUPTI reports a compile only when it ends. But a load that needs one, and has not returned
// although the compiler is there, is compiling.
void infer_running_compiles(Timeline& timeline) {
  std::set<size_t> processes_with_compiler;
  std::map<size_t, Nanos> busy_until;
  std::set<size_t> is_seen_compiling;
  for (const Work& work : timeline.works) {
    if (is_library_work(work.activity) && contains(work.span->file, "libnvidia-ptxjitcompiler")) {
      processes_with_compiler.insert(work.process);
    }
    if (work.parent && timeline.works[*work.parent].unfinished) busy_until[*work.parent] = work.end;
    if (work.parent && work.unfinished && work.activity == Activity::compiler_call)
      is_seen_compiling.insert(*work.parent);
  }
  for (const Load& load : timeline.loads) {
    Work compile = timeline.works[load.work];
    // Without the loader source, only the time tells it from a read of the cache.
    const bool has_compiler = timeline.processes[load.process].loader.saw_calls
                                  ? processes_with_compiler.contains(load.process)
                                  : compile.duration() >= longest_cache_read;
    if (!compile.unfinished || is_seen_compiling.contains(load.work) ||
        load.verdict != Verdict::jit || !has_compiler) {
      continue;
    }
    compile.start = std::max(compile.start, busy_until[load.work]);
    compile.activity = Activity::jit_compile;
    compile.parent = load.work;
    timeline.works.push_back(compile);
  }
}

Load::Jit jit_of(const Timeline& timeline, const Load& load) {
  if (load.failure) return Load::Jit::none;
  const auto has = [&](Activity activity) { return has_work(timeline, load, activity); };
  // A refused compile leaves a record too, and its error shows only if the module is used.
  const bool refused = load.verdict > Verdict::jit && !load.used;
  // A compile of less than a millisecond shows only by its store.
  if ((has(Activity::jit_compile) || has(Activity::cache_store)) && !refused)
    return Load::Jit::compiled;
  if (has(Activity::cache_load)) return Load::Jit::cached;
  const bool needs_ptx = load.verdict == Verdict::jit || load.verdict == Verdict::jit_disabled;
  return needs_ptx && load.used ? Load::Jit::unseen : Load::Jit::none;
}

Text owner_of(const Timeline& timeline, const Work& work) {
  if (work.load) return timeline.loads[*work.load].owner;
  if (is_library_work(work.activity)) return work.span->file;
  if (is_cache_work(work.activity) && work.parent) return timeline.works[*work.parent].owner;
  if (work.activity == Activity::compiler_process) return work.span->file;
  if (work.activity == Activity::runtime_compile) return work.span->caller;
  return {};
}

}  // namespace

std::optional<size_t> enclosing_call(const Timeline& timeline, const Work& work) {
  auto outer = work.parent;
  while (outer && !is_driver_call(timeline.works[*outer].activity) &&
         timeline.works[*outer].activity != Activity::runtime_compile) {
    outer = timeline.works[*outer].parent;
  }
  return outer;
}

bool looks_like_compile(const Work& call) {
  // The probe records the compile operation at its start. The others were measured at 5 ms at most.
  return call.span->id != 0 || call.duration() >= 50ms;
}

void trace_loads(Timeline& timeline) {
  std::vector<Work>& works = timeline.works;
  tie_calls_to_loads(timeline);
  const size_t recorded = works.size();
  std::vector<size_t> compiles;
  for (size_t index = 0; index < recorded; ++index) {
    if (is_jit_work(works[index].activity)) tie_jit_to_load(timeline, index);
  }
  for (size_t index = 0; index < recorded; ++index) {
    if (works[index].activity == Activity::compiler_call && was_a_compile(timeline, works[index])) {
      compiles.push_back(index);
    }
  }
  infer_running_compiles(timeline);
  for (size_t index = recorded; index < works.size(); ++index) compiles.push_back(index);
  for (const size_t index : compiles) {
    works[index].activity = Activity::jit_compile;
    tie_jit_to_load(timeline, index);
  }

  for (Load& load : timeline.loads) {
    let_cupti_decide(timeline, load);
    load.jit = jit_of(timeline, load);
  }
  for (Work& work : works) {
    if (work.activity == Activity::compiler_call && work.parent)
      work.load = works[*work.parent].load;
    work.owner = owner_of(timeline, work);
  }
}

}  // namespace jitprobe::analysis
