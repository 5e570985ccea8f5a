#include "record/collect/used_ptx.h"

#include <algorithm>
#include <map>
#include <set>

#include "cuda/image/names.h"
#include "cuda/variables/driver_settings.h"
#include "os/mapped_file.h"
#include "support/error.h"

namespace jitprobe::collect {
namespace {

using Loads = std::map<uint64_t, const trace::Span*>;

bool needs_jit(const trace::Span& load, const image::Host& host) {
  return image::judge_image(image::parse_entries(load.entries),
                            image::parse_link_inputs(load.link_inputs),
                            host) == image::Verdict::jit;
}

// Throws Error if the file is no longer the one that the run loaded.
std::vector<size_t> find_used(image::Bytes file, const image::Modules& modules,
                              const Loads& loads) {
  std::map<uint64_t, size_t> module_at;
  for (size_t index = 0; index < modules.size(); ++index)
    module_at[modules[index].container.bytes.file_offset()] = index;
  std::set<size_t> used;
  for (const auto& [address, load] : loads) {
    const auto offset = image::offset_at(file, address);
    const auto module = offset ? module_at.find(*offset) : module_at.end();
    if (module == module_at.end() ||
        image::entries_of(modules[module->second].container) != image::parse_entries(load->entries))
      throw Error("it has changed since the run");
    if (load->link_inputs.empty()) used.insert(module->second);
    for (size_t index = 0; index < modules.size() && !load->link_inputs.empty(); ++index) {
      if (modules[index].is_link_input()) used.insert(index);
    }
  }
  return {used.begin(), used.end()};
}

}  // namespace

bool forces_jit(const trace::Trace& trace) {
  return std::ranges::any_of(trace.all<trace::Setting>(), [](const auto* setting) {
    return !read_driver_settings(setting->variables).force_jit.empty();
  });
}

std::vector<trace::Span> recorded_loads(const trace::Trace& trace) {
  std::vector<trace::Span> loads;
  const auto spans = trace.all<trace::Span>();
  for (const auto* span : spans) {
    if (span->kind == trace::SpanKind::module_load) loads.push_back(*span);
  }
  for (const auto* found : trace.all<trace::FoundImage>()) {
    if (!found->cache_entry.empty() && !found->file.empty())
      loads.push_back({.file = found->file, .address = found->address, .entries = found->entries});
  }
  for (const auto* span : spans) {
    if (!span->image.empty())
      loads.push_back({.file = span->image, .address = span->address, .entries = span->entries});
  }
  return loads;
}

std::vector<binaries::FileProblem> walk_used_ptx(
    const trace::Trace& trace, const image::Host& host,
    const std::function<void(const binaries::Binary&, const std::vector<size_t>&)>& visit) {
  std::map<std::string, Loads> loads_by_file;
  std::set<trace::Text> from_memory;
  const std::vector<trace::Span> recorded = recorded_loads(trace);
  for (const trace::Span& load : recorded) {
    if (!needs_jit(load, host)) continue;
    if (load.file.empty()) {
      from_memory.insert(load.caller);
    } else {
      loads_by_file[std::string(load.file)].emplace(load.address, &load);
    }
  }
  std::vector<binaries::FileProblem> problems;
  problems.reserve(from_memory.size());
  for (const trace::Text caller : from_memory)
    problems.push_back(
        {std::string(caller), "it loaded PTX from memory, which a trace does not hold"});
  for (const auto& [path, loads] : loads_by_file) {
    try {
      const os::MappedFile file(path);
      const image::Bytes bytes(file.content());
      const binaries::Binary binary{path, "", image::find_modules(bytes)};
      visit(binary, find_used(bytes, binary.modules, loads));
    } catch (const Error& error) {
      problems.push_back({path, error.what()});
    }
  }
  return problems;
}

}  // namespace jitprobe::collect
