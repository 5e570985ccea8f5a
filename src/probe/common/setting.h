// Records the circumstances of a start as the process itself sees them. A wrapper script or the
// program may have changed variables, user and visible GPUs since jitprobe launched it.
#pragma once

#include <string_view>

#include "probe/common/buffer.h"
#include "support/secrets.h"
#include "trace/records.h"

namespace jitprobe::probe {

// Variables or arguments for a record, with their credentials masked.
class MaskedList {
 public:
  void add(std::string_view item) {
    using namespace std::string_view_literals;
    append_masked(text_, item);
    text_.append("\0"sv);
    ++count_;
  }

  // It is valid until the next call. Empty if memory ran out.
  trace::TextList list() {
    auto* items = reinterpret_cast<trace::Text*>(storage_.reserve(count_ * sizeof(trace::Text)));
    if (items == nullptr || text_.failed()) return {};
    std::string_view rest = text_.view();
    std::generate_n(items, count_, [&rest] { return next_field(rest, '\0'); });
    return {items, count_};
  }

 private:
  Buffer text_;
  Buffer storage_;
  size_t count_ = 0;
};

// For the start of the first cuInit.
void emit_setting(std::string_view importing = {});

// For the start of a compiler process, and the first run-time compile in any other.
void emit_compiler_setting(std::string_view folder = {}, trace::TextList arguments = {});

// False until a cuInit has succeeded.
bool emit_devices();

}  // namespace jitprobe::probe
