// Finds ptxas and puts its command lines together.
#pragma once

#include <optional>

#include "commands/repro/reproduction.h"

namespace jitprobe::commands::repro {

class Ptxas {
 public:
  // `program` may be empty. `arguments` may be a whole command line from `nvcc -v`: its input and
  // output are left out, so that no file of the user's is written. Throws Error.
  Ptxas(const std::string& program, const std::vector<std::string>& arguments);

  std::optional<cuda::Arch> chosen_arch() const { return arch_; }
  const std::string& version() const { return version_; }

  // Each file whole, and each of its bodies alone.
  std::vector<Compile> plan(const std::vector<PtxFile>& files) const;

 private:
  std::string program_;
  std::string version_;
  std::vector<std::string> flags_;
  std::optional<cuda::Arch> arch_;
  bool chooses_kernels_ = false;
};

}  // namespace jitprobe::commands::repro
