// The runtimes of CUDA 11 and before load their modules through private entry points, so all that a
// source sees of such a load is the driver's use of its compiler and its cache. This groups those
// spans, finds their image, and puts a load around them. Later steps treat it like any other.
#include <algorithm>
#include <map>

#include "cuda/image/names.h"
#include "timeline/build/steps.h"

namespace jitprobe::analysis {
namespace {

// The spans of one load, in order of time.
using Group = std::vector<const Span*>;

bool is_compile(const Span& span) {
  return span.kind == SpanKind::jit_compile ||
         (span.kind == SpanKind::compiler_call && looks_like_compile(span));
}

bool is_unexplained(const Timeline& timeline, const Span& span) {
  if (!is_compile(span) && !is_cache_span(span.kind)) return false;
  const auto index = enclosing_call(timeline, span);
  if (!index) return true;
  const Span& call = timeline.spans[*index];
  return call.kind != SpanKind::module_load && call.kind != SpanKind::runtime_compile &&
         call.outcome.module == 0;
}

Nanos end_of(const Group& group) { return (*std::ranges::max_element(group, {}, &Span::end))->end; }

// A load looks in the cache, compiles and stores, in that order, and may leave any of them out.
bool continues(const Group& group, const Span& span) {
  const Span& last = *group.back();
  if (span.process != last.process || span.thread != last.thread) return false;
  // Spans that overlap are the two sources' records of the same event.
  if (span.start < end_of(group)) return true;
  const auto has = [&group](SpanKind kind) {
    return std::ranges::count(group, kind, &Span::kind) != 0;
  };
  const bool has_compiled =
      std::ranges::any_of(group, [](const Span* each) { return is_compile(*each); });
  const auto same_entry = [&span](const Span* each) {
    return each->record->file == span.record->file;
  };
  if (span.kind == SpanKind::cache_store)
    return !has(SpanKind::cache_store) || std::ranges::any_of(group, same_entry);
  if (has(SpanKind::cache_store)) return false;
  if (span.kind == SpanKind::cache_wait) return has_compiled;
  if (!is_compile(span)) return last.kind == SpanKind::cache_wait && !has_compiled;
  // If a cache entry is truncated, the driver reads it and then compiles after all.
  const bool is_same_image =
      span.record->address != 0 && span.record->address == last.record->address;
  return !has_compiled && (!has(SpanKind::cache_load) || is_same_image);
}

std::vector<Group> group_unexplained(const Timeline& timeline) {
  std::vector<Group> groups;
  for (const Span& span : timeline.spans) {
    if (!is_unexplained(timeline, span)) continue;
    if (groups.empty() || !continues(groups.back(), span)) groups.emplace_back();
    groups.back().push_back(&span);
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
    for (const auto* found : timeline.trace->all<trace::FoundImage>()) {
      if (!found->is_unreached) found_.emplace(std::pair(found->pid, found->cache_entry), found);
    }
  }

  struct Result {
    trace::FoundImage image;
    bool is_guess = true;
  };

  // Nothing if the group is no load, but the span of a compiler that is linked into the program.
  std::optional<Result> find(const Group& group) const {
    const Process& process = timeline_.processes[group.front()->process];
    bool is_load = std::ranges::any_of(group, [](const Span* span) { return is_compile(*span); });
    for (const Span* span : group) {
      const auto found = found_.find({process.pid, span->record->file});
      if (span->record->file.empty() || found == found_.end()) continue;
      if (!found->second->file.empty()) return Result{*found->second, false};
      if (found->second->is_other_input && !is_load) return std::nullopt;
      is_load = true;
    }
    for (const Span* span : group) {
      const trace::Span& record = *span->record;
      if (!record.image.empty() && needs_jit(record.entries, process))
        return Result{{.file = record.image, .address = record.address, .entries = record.entries}};
    }
    if (!is_load) return std::nullopt;
    // If no file holds the PTX of the cache entry, none of the candidates is the owner.
    const bool has_entry = std::ranges::any_of(group, [&](const Span* span) {
      return !span->record->file.empty() && found_.contains({process.pid, span->record->file});
    });
    if (has_entry || found_.count({process.pid, ""}) != 1) return Result{};
    const trace::FoundImage& only_candidate = *found_.find({process.pid, ""})->second;
    return Result{{.file = only_candidate.file, .entries = only_candidate.entries}};
  }

 private:
  const Timeline& timeline_;
  std::multimap<std::pair<int, Text>, const trace::FoundImage*> found_;
};

// The span of a load that no call shows. Who asked for it is known from the spans within it.
trace::Span make_up_record(const Group& group, const trace::FoundImage& image) {
  trace::Span record{.kind = SpanKind::module_load,
                     .file = image.file,
                     .address = image.address,
                     .entries = image.entries};
  for (const Span* span : group) {
    if (span->record->api_file.empty()) continue;
    record.api = span->record->api;
    record.api_file = span->record->api_file;
    record.asker = span->record->asker;
  }
  return record;
}

}  // namespace

void add_hidden_loads(Timeline& timeline) {
  const std::vector<Group> groups = group_unexplained(timeline);
  if (groups.empty()) return;
  const ImageFinder finder(timeline);
  std::vector<Span> spans;
  for (const Group& group : groups) {
    const auto found = finder.find(group);
    if (!found) continue;
    spans.push_back(
        {.start = group.front()->start,
         .end = end_of(group),
         .process = group.front()->process,
         .thread = group.front()->thread,
         .kind = SpanKind::module_load,
         .record = &timeline.made_up_records.emplace_back(make_up_record(group, found->image)),
         .unfinished = group.back()->unfinished,
         .has_guessed_image = found->is_guess && !found->image.file.empty()});
  }
  // Of two spans that cover the same time, the earlier in the list is the outer.
  spans.insert(spans.end(), timeline.spans.begin(), timeline.spans.end());
  timeline.spans = std::move(spans);
  nest_spans(timeline.spans);
}

}  // namespace jitprobe::analysis
