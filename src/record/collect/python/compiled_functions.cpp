#include "cuda/frameworks/places.h"
#include "record/collect/collect.h"
#include "record/collect/python/compiled_names.h"
#include "record/collect/run_files.h"
#include "record/collect/sampled_stacks.h"

namespace jitprobe::collect {

void add_compiled_functions(trace::Recording& recording) {
  const trace::Trace& trace = recording.trace();
  std::set<const trace::Code*> compiling;
  for (const trace::Code* code : trace.all<trace::Code>()) {
    if (framework_at(code->file, code->function, Place::Role::compile) != nullptr)
      compiling.insert(code);
  }
  if (compiling.empty()) return;

  std::set<std::pair<trace::Text, int>> lines;
  for (const SampledStack& stack : sampled_python_stacks(trace)) {
    const SampledFrame* users = nullptr;
    for (const SampledFrame& frame : stack.frames) {
      if (!compiling.contains(frame.code)) {
        if (is_users_source(frame.code->file)) users = &frame;
      } else if (users != nullptr) {
        lines.emplace(users->code->file, users->line);
      }
    }
  }
  python::Sources sources;
  for (const auto& [file, line] : lines) {
    const std::string name = python::find_compiled_name(sources.of(file), line);
    if (!name.empty()) recording.add(trace::CompiledFunction{file, line, name});
  }
}

}  // namespace jitprobe::collect
