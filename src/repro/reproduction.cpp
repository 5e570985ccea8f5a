#include "repro/reproduction.h"

#include <algorithm>

#include "support/text.h"

namespace jitprobe::repro {

const Compile& Reproduction::culprit() const {
  const Compile& slowest = compiles.front();
  const auto kernel = std::find_if(compiles.begin(), compiles.end(),
                                   [](const Compile& compile) { return !compile.kernel.empty(); });
  const bool shows_it = kernel != compiles.end() && (kernel->status == slowest.status ||
                                                     kernel->status >= Compile::Status::timed_out);
  return shows_it ? *kernel : slowest;
}

std::string command_line(const Compile& compile) {
  return shell_command(compile.command) + " -o out.cubin";
}

}  // namespace jitprobe::repro
