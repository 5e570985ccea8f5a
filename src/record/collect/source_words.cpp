#include "cuda/frameworks/places.h"
#include "record/collect/collect.h"
#include "record/collect/run_files.h"
#include "support/text.h"

namespace jitprobe::collect {

namespace {

// A release that renames an option often only adds to its name.
bool has_whole_name(std::string_view source, std::string_view name) {
  const auto is_in_name = [source](size_t at) {
    return at < source.size() && is_word(source.substr(at, 1), "_");
  };
  for (size_t at = 0; (at = source.find(name, at)) != std::string_view::npos; ++at) {
    if (!is_in_name(at - 1) && !is_in_name(at + name.size())) return true;
  }
  return false;
}

}  // namespace

void add_source_words(trace::Recording& recording) {
  using trace::Text;
  const trace::Trace& trace = recording.trace();
  std::map<Text, std::set<Text>> folders_by_condition;
  const auto note = [&](Text file, Text function) {
    const Text folder = site_packages_of(file);
    if (folder.empty()) return;
    for (const Place* place : places_at(file, function)) {
      if (!place->advice.if_source_has.empty())
        folders_by_condition[place->advice.if_source_has].insert(folder);
    }
  };
  for (const trace::Code* code : trace.all<trace::Code>())
    note(code->binary.empty() ? code->file : code->binary, code->function);
  for (const trace::Span* span : trace.all<trace::Span>()) {
    if (span->kind == trace::SpanKind::runtime_compile) note(span->asker, span->asker_function);
  }

  for (const auto& [condition, folders] : folders_by_condition) {
    Text word = condition;
    const Text file = next_field(word, ':');
    const auto has_it = [&](Text folder) {
      const std::string path = format("{}{}", folder, file);
      return os::is_regular_file(path) && has_whole_name(os::read_small_file(path), word);
    };
    if (std::ranges::all_of(folders, has_it)) recording.add(trace::SourceWord{condition});
  }
}

}  // namespace jitprobe::collect
