#pragma once

#include "cuda/binaries/links/link_check.h"
#include "trace/trace.h"

namespace jitprobe::collect {

// The record views `fault` and `pool`.
inline trace::LibraryFault as_record(const binaries::LinkFault& fault, trace::TextPool& pool) {
  return {.library = fault.library,
          .file = fault.file,
          .needed_by = fault.needed_by,
          .symbol = fault.symbol,
          .version = fault.version,
          .other_symbols = fault.other_symbols,
          .twin = fault.twin,
          .defect = fault.defect,
          .fitting = fault.fitting,
          .fits_by_run_path = fault.fits_by_run_path,
          .unfit = pool.keep_list({fault.unfit.begin(), fault.unfit.end()})};
}

}  // namespace jitprobe::collect
