#include "findings/advice/settings.h"

#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "support/text.h"

namespace jitprobe::analysis {

Fix advise_other_cache() {
  return {"name a folder that this user can write to, and that outlives the run:",
          {format("export {}=\"/var/tmp/cuda-cache-$(id -u)\"", variable::cache_path)}};
}

Fix advise_larger_cache(uint64_t limit) {
  if (limit >= largest_cache_limit)
    return {"the limit is at the driver's maximum, so only machine code removes the compile."};
  return {"raise the limit, in bytes, to the driver's maximum of 4 GiB:",
          {export_command(variable::cache_max_size, std::to_string(largest_cache_limit))}};
}

Fix advise_unset(std::string_view variable, std::string_view risk) {
  return {risk.empty() ? "unset it:" : format("unset it ({}):", risk),
          {"unset " + shell_word(variable)}};
}

std::string export_command(std::string_view variable, std::string_view value) {
  return format("export {}={}", variable, shell_word(value));
}

std::string assignment_in(Variables variables, std::string_view name) {
  return format("{}={}", name, find_value(variables, name).value_or(""));
}

}  // namespace jitprobe::analysis
