#include <map>
#include <set>

#include "cuda/cache/entry.h"
#include "cuda/frameworks/lookup.h"
#include "cuda/image/device_code.h"
#include "cuda/image/names.h"
#include "cuda/image/vendor.h"
#include "record/collect/collect.h"
#include "record/collect/optional_file.h"
#include "record/collect/used_ptx.h"
#include "support/python_package.h"
#include "trace/clues.h"

namespace jitprobe::collect {
namespace {

using trace::SpanKind;
using trace::Text;

// What the trace says of one process.
struct ProcessFacts {
  std::vector<const trace::Span*> jit_spans;
  std::multimap<Nanos, std::pair<Nanos, int>> calls;  // That name their image: start, end, thread.
  std::set<Text> files;
  std::set<int> capabilities;
  bool has_run_kernel = false;
};

bool names_its_input(const trace::Span& span) {
  return span.kind == SpanKind::module_load || span.kind == SpanKind::runtime_compile ||
         span.outcome.module != 0;
}

std::map<int, ProcessFacts> gather_facts(const trace::Trace& trace) {
  std::map<int, ProcessFacts> facts;

  for (const trace::Record& record : trace.records) {
    if (const auto* span = std::get_if<trace::Span>(&record)) {
      ProcessFacts& own = facts[span->pid];
      if (span->kind == SpanKind::library_map) own.files.insert(span->file);
      own.has_run_kernel |=
          span->kind == SpanKind::launch && !span->is_open && span->outcome.result == 0;
      if (trace::is_jit_span(span->kind) ||
          (span->kind == SpanKind::compiler_call && span->id != 0))
        own.jit_spans.push_back(span);
      if (names_its_input(*span))
        own.calls.emplace(
            span->time, std::pair(span->is_open ? Nanos::max() : span->outcome.end, span->thread));
    } else if (const auto* process = std::get_if<trace::Process>(&record)) {
      facts[process->pid].files.insert(process->executable);
    } else if (const auto* loaded = std::get_if<trace::LoadedFile>(&record)) {
      if (!image::is_part_of_driver(loaded->file)) facts[loaded->pid].files.insert(loaded->file);
    } else if (const auto* device = std::get_if<trace::Device>(&record)) {
      facts[device->pid].capabilities.insert(device->capability);
    }
  }
  return facts;
}

std::vector<const trace::Span*> find_unexplained(ProcessFacts& facts) {
  std::ranges::stable_sort(facts.jit_spans, {}, &trace::Span::time);
  std::vector<const trace::Span*> unexplained;
  // CUPTI's records have no thread, so thread 0 stands for any.
  std::map<int, Nanos> busy_until;
  auto call = facts.calls.begin();
  for (const trace::Span* span : facts.jit_spans) {
    for (; call != facts.calls.end() && call->first <= span->time; ++call) {
      for (const int thread : {0, call->second.second})
        busy_until[thread] = std::max(busy_until[thread], call->second.first);
    }
    if (busy_until[span->thread] <= span->time) unexplained.push_back(span);
  }
  return unexplained;
}

std::string spell(const image::Entries& entries) {
  std::string text;
  for (const image::Entry& entry : entries) {
    if (!text.empty()) text += ' ';
    image::append_entry(text, entry);
  }
  return text;
}

// Looks for the PTX of cache entries in the files of one process.
class Search {
 public:
  Search(trace::Recording& recording, int pid, std::vector<image::Host> hosts)
      : recording_(recording), pid_(pid), hosts_(std::move(hosts)) {}

  // Returns false if the entry shows that it is not the driver's.
  bool add_entry(Text path) {
    bool is_other_input = false;
    if_readable(path, [&](Text content) {
      const auto entry = cache::parse_entry(content);
      is_other_input = entry && entry->ptx.empty();
      if (!entry || is_other_input) return;
      wanted_.emplace(cache::hash_of_ptx(entry->ptx), path);
      sizes_.insert(entry->ptx.size());
    });
    if (is_other_input)
      recording_.add(trace::FoundImage{.pid = pid_, .cache_entry = path, .is_other_input = true});
    return !is_other_input;
  }

  void look_in(Text path) {
    if_readable(path, [&](Text content) {
      const image::Bytes bytes(content);
      bool is_first = true;
      for (const image::Module& module : image::find_modules(bytes)) {
        const image::StoredEntry* ptx = find_compiled_entry(module.container);
        if (ptx == nullptr) continue;
        const std::string entries = spell(image::entries_of(module.container));
        trace::FoundImage found{.pid = pid_, .file = path, .entries = entries};
        found.address = image::address_of(bytes, module.container);
        if (std::exchange(is_first, false)) recording_.add(found);
        for (const Text entry : take_entries_holding(*ptx)) {
          found.cache_entry = entry;
          recording_.add(found);
        }
      }
    });
  }

  void finish() {
    for (const auto& [hash, path] : wanted_)
      recording_.add(trace::FoundImage{.pid = pid_, .cache_entry = path});
  }

 private:
  const image::StoredEntry* find_compiled_entry(const image::Container& container) const {
    for (const image::Host& host : hosts_) {
      const image::EntryChoice selection = image::select_entry(image::entries_of(container), host);
      if (selection.verdict == image::Verdict::jit) return &container.entries[*selection.entry];
    }
    return nullptr;
  }

  std::vector<Text> take_entries_holding(const image::StoredEntry& ptx) {
    // Unpacking all that an old library holds would take seconds, so the size is compared first.
    constexpr uint64_t longest_preamble = uint64_t{64} * 1024;
    const auto size =
        sizes_.lower_bound(ptx.unpacked_size - std::min(ptx.unpacked_size, longest_preamble));
    if (wanted_.empty() || size == sizes_.end() || *size > ptx.unpacked_size ||
        ptx.packing == image::Packing::unreadable)
      return {};
    std::vector<Text> paths;
    const size_t hash = cache::hash_of_ptx(image::unpack(ptx, storage_).text());
    while (const auto entry = wanted_.extract(hash)) paths.push_back(entry.mapped());
    return paths;
  }

  trace::Recording& recording_;
  int pid_;
  std::vector<image::Host> hosts_;
  std::multimap<size_t, Text> wanted_;  // The entries that have no owner yet, by their PTX's hash.
  std::set<uint64_t> sizes_;
  std::string storage_;
};

// Whether the start was ended for the program, and by something other than a kernel.
bool was_cut_short(const trace::Trace& trace) {
  return std::ranges::any_of(trace.all<trace::Mark>(), [](const trace::Mark* mark) {
    return mark->cause != trace::Cause::until || !is_listed(mark->detail, "exit first-kernel");
  });
}

// Those hold code for many purposes, of which a program needs little.
bool is_nvidias_or_a_frameworks(Text path) {
  const auto has_its_name = [path](const Framework& framework) {
    return std::ranges::any_of(framework.files.prefixes,
                               [path](Text prefix) { return base_name(path).starts_with(prefix); });
  };
  return image::is_vendor_library(path) || is_framework_package(python_package_of(path)) ||
         first_framework(has_its_name) != nullptr;
}

void add_unreached_image(trace::Recording& recording, int pid, Text path, const image::Host& host) {
  if_readable(path, [&](Text content) {
    const image::Bytes bytes(content);
    for (const image::Module& module : image::find_modules(bytes)) {
      const image::Entries entries = image::entries_of(module.container);
      if (module.is_link_input() ||
          image::select_entry(entries, host).verdict != image::Verdict::jit)
        continue;
      recording.add(trace::FoundImage{.pid = pid,
                                      .file = path,
                                      .address = image::address_of(bytes, module.container),
                                      .entries = spell(entries),
                                      .is_unreached = true});
      return;
    }
  });
}

}  // namespace

void add_unreached_images(trace::Recording& recording) {
  const trace::Trace& trace = recording.trace();
  const bool is_cut_short = was_cut_short(trace);
  const std::map<int, trace::Clues> clues = trace::gather_clues(trace);
  if (!is_cut_short && clues.empty()) return;
  // What the run has come to needs no prediction.
  std::set<int> searched;
  for (const auto* found : trace.all<trace::FoundImage>()) searched.insert(found->pid);
  const std::vector<trace::Span> loads = recorded_loads(trace);
  for (auto& [pid, facts] : gather_facts(trace)) {
    const bool is_open =
        clues.contains(pid) || (is_cut_short && !facts.has_run_kernel && !searched.contains(pid));
    if (facts.capabilities.empty() || !is_open) continue;
    const image::Host host{.gpu = {*facts.capabilities.begin()}};
    for (const trace::Span& load : loads) {
      if (facts.files.contains(load.file) &&
          image::select_entry(image::parse_entries(load.entries), host).verdict ==
              image::Verdict::jit)
        facts.files.erase(load.file);
    }
    for (const Text file : facts.files) {
      if (!is_nvidias_or_a_frameworks(file)) add_unreached_image(recording, pid, file, host);
    }
  }
}

void add_found_images(trace::Recording& recording) {
  const bool forced = forces_jit(recording.trace());
  const std::map<int, trace::Clues> clues = trace::gather_clues(recording.trace());
  for (auto& [pid, facts] : gather_facts(recording.trace())) {
    std::vector<image::Host> hosts;
    for (const int capability : facts.capabilities)
      hosts.push_back({.gpu = {capability}, .force_jit = forced});
    Search search(recording, pid, std::move(hosts));
    std::set<Text> entries;
    std::set<Text> likely_files;
    bool is_drivers = false;
    for (const trace::Span* span : find_unexplained(facts)) {
      if (!span->image.empty()) likely_files.insert(span->image);
      if (!trace::is_cache_span(span->kind)) is_drivers = true;
      if (!span->file.empty() && entries.insert(span->file).second)
        is_drivers |= search.add_entry(span->file);
    }
    if (const auto own = clues.find(pid); own != clues.end()) {
      is_drivers = own->second.compiler != nullptr;
      for (const trace::CacheGain* gain : own->second.gains)
        is_drivers |= search.add_entry(gain->cache_entry);
    }
    if (!is_drivers) continue;
    // Two files may hold the same PTX, and the first to be searched gets it.
    for (const Text file : likely_files) search.look_in(file);
    for (const Text file : facts.files) {
      if (!likely_files.contains(file)) search.look_in(file);
    }
    search.finish();
  }
}

}  // namespace jitprobe::collect
