#include "cuda/image/linkage.h"

#include "cuda/image/ptx_text.h"

namespace jitprobe::image {
namespace {

// The driver itself provides these.
bool is_system_call(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__assert") ||
         name.starts_with("__cuda_syscall");
}

}  // namespace

PtxUse use_of_ptx(std::string_view text) {
  bool has_kernel = false;
  bool has_function = false;
  bool exports = false;
  std::string_view previous;
  for (std::string_view word; !(word = next_token(text)).empty(); previous = word) {
    has_kernel |= word == ".entry";
    if (word != ".func" && word != ".global" && word != ".const") continue;
    if (previous == ".extern" && (word != ".func" || !is_system_call(function_name(text))))
      return PtxUse::link;
    has_function |= word == ".func" && previous != ".extern";
    exports |= previous == ".visible" || previous == ".common";
  }
  if (has_function && !has_kernel) return PtxUse::link;
  return exports ? PtxUse::either : PtxUse::load;
}

}  // namespace jitprobe::image
