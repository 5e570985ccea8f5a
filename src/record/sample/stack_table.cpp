#include "record/sample/stack_table.h"

#include <algorithm>

#include "support/text.h"
#include "support/views.h"

namespace jitprobe::sample {

uint64_t StackTable::code_id(const std::string& file, const std::string& function,
                             const std::string& binary) {
  const auto [entry, is_new] = codes_.try_emplace({file, function, binary}, codes_.size() + 1);
  if (is_new) records_.add(trace::Code{entry->second, file, function, binary});
  if (is_new && file.starts_with("<frozen importlib._bootstrap"))
    import_codes_.insert(entry->second);
  if (is_new && (file.ends_with("/threading.py") || contains(file, "/concurrent/futures/")))
    event_codes_.insert(entry->second);
  return entry->second;
}

bool StackTable::is_importing(const Stack& stack) const {
  return std::ranges::any_of(
      stack, [this](const StackFrame& frame) { return import_codes_.contains(frame.code); });
}

uint64_t StackTable::stack_id(const Stack& stack) {
  trace::Frames added{.id = frames_.size() + 1};
  std::string chain;
  uint64_t id = 0;
  for (const StackFrame& frame : stack) {
    const auto [entry, is_new] = frames_.try_emplace({id, frame}, frames_.size() + 1);
    if (is_new && chain.empty()) added.parent = id;
    if (is_new) chain += format("{}{}:{}", chain.empty() ? "" : " ", frame.code, frame.line);
    id = entry->second;
  }
  added.chain = chain;
  if (!chain.empty()) records_.add(added);
  return id;
}

}  // namespace jitprobe::sample
