// Copies what the target writes to stderr into a side file, so that a failed start's report can
// show its last words. Its stderr stays what it was, and gets each piece first.
#pragma once

#include <initializer_list>

#include "probe/common/objects.h"

namespace jitprobe::probe {

// A handler's own stack may be too small for the probe's work.
bool is_on_signal_stack();

// A conversion of the target's own must not run twice, so no formatted text is copied after this.
void note_custom_conversions();

// The parts must be readable.
void note_error_output(std::initializer_list<std::string_view> parts);

// Returns `function` for any symbol but those that print.
uintptr_t wrap_printing_call(const LoadedObject& libc, std::string_view symbol, uintptr_t function);

}  // namespace jitprobe::probe
