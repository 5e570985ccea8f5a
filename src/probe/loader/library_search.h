// Follows the loader's search for a library. The loader does not tell when one fails, and at the
// launch it then ends the process. So a search is recorded as it comes to its last resort.
#pragma once

#include "probe/common/objects.h"
#include "trace/records.h"

namespace jitprobe::probe {

struct SearchCause {
  Nanos time{};
  const LoadedObject* asker = nullptr;
  const LoadedObject* root = nullptr;  // What is being loaded, if `asker` lists the library.
  bool is_from_constructor = false;
};

// The loader holds its lock around all of these. `flag` is that of la_objsearch.
void begin_search(const char* name, const SearchCause& cause);
void note_candidate(std::string_view path, unsigned flag);

// Says in a `library-map` span where the search that has just ended found its file.
void describe_search(trace::Span& span);

void note_failed_load(const LoadedObject& root);

uintptr_t wrap_dlerror(uintptr_t function);

}  // namespace jitprobe::probe
