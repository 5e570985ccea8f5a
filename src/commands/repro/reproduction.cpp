#include "commands/repro/reproduction.h"

#include <algorithm>

#include "support/text.h"

namespace jitprobe::commands::repro {

const Compile& Reproduction::culprit() const {
  const Compile& slowest = compiles.front();
  const auto part =
      std::ranges::find_if(compiles, [](const Compile& compile) { return !compile.part.empty(); });
  if (part == compiles.end() ||
      (part->status != slowest.status && part->status != Compile::Status::timed_out &&
       part->status != Compile::Status::out_of_memory))
    return slowest;
  // A kernel is measured with the functions that it calls, and may owe most of its time to one.
  const auto function = std::ranges::find_if(compiles, [&](const Compile& compile) {
    return compile.is_function && compile.file == part->file && compile.status == part->status &&
           compile.cpu * 10 >= part->cpu * 7;
  });
  return function == compiles.end() ? *part : *function;
}

std::string command_line(const Compile& compile) {
  return shell_command(compile.command) + " -o out.cubin";
}

}  // namespace jitprobe::commands::repro
