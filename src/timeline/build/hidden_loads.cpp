// The runtimes of CUDA 11 and before load their modules through private entry points, so all that a
// source sees of such a load is the driver's use of its compiler and its cache. This groups those
// works, finds their image, and puts a load around them. Later steps treat it like any other.
#include <algorithm>
#include <map>

#include "cuda/image/names.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

// The works of one load, in order of time.
using Group = std::vector<const Work*>;

bool is_compile(const Work& work) {
  return work.activity == Activity::jit_compile ||
         (work.activity == Activity::compiler_call && looks_like_compile(work));
}

bool is_unexplained(const Timeline& timeline, const Work& work) {
  if (!is_compile(work) && !is_cache_work(work.activity)) return false;
  const auto index = enclosing_call(timeline, work);
  if (!index) return true;
  const Work& call = timeline.works[*index];
  return call.activity != Activity::module_load && call.activity != Activity::runtime_compile &&
         call.outcome.module == 0;
}

Nanos end_of(const Group& group) { return (*std::ranges::max_element(group, {}, &Work::end))->end; }

// A load looks in the cache, compiles and stores, in that order, and may leave any of them out.
bool continues(const Group& group, const Work& work) {
  const Work& last = *group.back();
  if (work.process != last.process || work.thread != last.thread) return false;
  // That is the other source's view.
  if (work.start < end_of(group)) return true;
  const auto has = [&group](Activity activity) {
    return std::ranges::count(group, activity, &Work::activity) != 0;
  };
  const bool has_compiled =
      std::ranges::any_of(group, [](const Work* each) { return is_compile(*each); });
  const auto same_entry = [&work](const Work* each) { return each->span->file == work.span->file; };
  if (work.activity == Activity::cache_store)
    return !has(Activity::cache_store) || std::ranges::any_of(group, same_entry);
  if (has(Activity::cache_store)) return false;
  if (work.activity == Activity::cache_wait) return has_compiled;
  if (!is_compile(work)) return last.activity == Activity::cache_wait && !has_compiled;
  // An entry that is cut is read, and then compiled after all.
  const bool is_same_image = work.span->address != 0 && work.span->address == last.span->address;
  return !has_compiled && (!has(Activity::cache_load) || is_same_image);
}

std::vector<Group> group_unexplained(const Timeline& timeline) {
  std::vector<Group> groups;
  for (const Work& work : timeline.works) {
    if (!is_unexplained(timeline, work)) continue;
    if (groups.empty() || !continues(groups.back(), work)) groups.emplace_back();
    groups.back().push_back(&work);
  }
  return groups;
}

bool needs_jit(Text entries, const Process& process) {
  return std::ranges::any_of(process.devices, [&](const trace::Device* device) {
    const image::Host host{.gpu = {device->capability},
                           .force_jit = !process.settings.force_jit.empty()};
    return image::select_entry(image::parse_entries(entries), host).verdict == image::Verdict::jit;
  });
}

class ImageFinder {
 public:
  explicit ImageFinder(const Timeline& timeline) : timeline_(timeline) {
    for (const auto* found : timeline.trace->all<trace::FoundImage>())
      found_.emplace(std::pair(found->pid, found->cache_entry), found);
  }

  struct Result {
    trace::FoundImage image;
    bool is_guess = true;
  };

  // Nothing if the group is no load, but the work of a compiler that is linked into the program.
  std::optional<Result> find(const Group& group) const {
    const Process& process = timeline_.processes[group.front()->process];
    bool is_load = std::ranges::any_of(group, [](const Work* work) { return is_compile(*work); });
    for (const Work* work : group) {
      const auto found = found_.find({process.pid, work->span->file});
      if (work->span->file.empty() || found == found_.end()) continue;
      if (!found->second->file.empty()) return Result{*found->second, false};
      if (found->second->is_other_input && !is_load) return std::nullopt;
      is_load = true;
    }
    for (const Work* work : group) {
      const trace::Span& span = *work->span;
      if (!span.image.empty() && needs_jit(span.entries, process))
        return Result{{.file = span.image, .address = span.address, .entries = span.entries}};
    }
    if (!is_load) return std::nullopt;
    // A cache entry that no file matches rules them all out.
    const bool has_entry = std::ranges::any_of(group, [&](const Work* work) {
      return !work->span->file.empty() && found_.contains({process.pid, work->span->file});
    });
    if (has_entry || found_.count({process.pid, ""}) != 1) return Result{};
    const trace::FoundImage& only_candidate = *found_.find({process.pid, ""})->second;
    return Result{{.file = only_candidate.file, .entries = only_candidate.entries}};
  }

 private:
  const Timeline& timeline_;
  std::multimap<std::pair<int, Text>, const trace::FoundImage*> found_;
};

// The span of a load that no call shows. Who asked for it is known from the works within it.
trace::Span make_up_span(const Group& group, const trace::FoundImage& image) {
  trace::Span span{.activity = Activity::module_load,
                   .file = image.file,
                   .address = image.address,
                   .entries = image.entries};
  for (const Work* work : group) {
    if (work->span->api_file.empty()) continue;
    span.api = work->span->api;
    span.api_file = work->span->api_file;
    span.asker = work->span->asker;
  }
  return span;
}

}  // namespace

void add_hidden_loads(Timeline& timeline) {
  const std::vector<Group> groups = group_unexplained(timeline);
  if (groups.empty()) return;
  const ImageFinder finder(timeline);
  std::vector<Work> works;
  for (const Group& group : groups) {
    const auto found = finder.find(group);
    if (!found) continue;
    works.push_back(
        {.start = group.front()->start,
         .end = end_of(group),
         .process = group.front()->process,
         .thread = group.front()->thread,
         .activity = Activity::module_load,
         .span = &timeline.made_up_spans.emplace_back(make_up_span(group, found->image)),
         .unfinished = group.back()->unfinished,
         .has_guessed_image = found->is_guess && !found->image.file.empty()});
  }
  // Of two works that cover the same time, the earlier in the list is the outer.
  works.insert(works.end(), timeline.works.begin(), timeline.works.end());
  timeline.works = std::move(works);
  nest_works(timeline.works);
}

}  // namespace jitprobe::analysis
