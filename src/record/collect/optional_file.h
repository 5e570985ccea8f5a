#pragma once

#include "os/mapped_file.h"
#include "support/error.h"

namespace jitprobe::collect {

// Calls `visit` with the content of a file of the run. It may be gone or damaged by now, as when
// the driver has pushed an entry out of its cache. The report then rests on what the probe saw.
template <class Visit>
void if_readable(std::string_view path, Visit visit) {
  try {
    visit(os::MappedFile(std::string(path)).content());
  } catch (const Error&) {
    return;
  }
}

}  // namespace jitprobe::collect
