#include "commands/repro/ptxas.h"

#include "cuda/arch/names.h"
#include "cuda/driver/toolkit.h"
#include "os/files.h"
#include "os/process/spawn.h"

namespace jitprobe::commands::repro {
namespace {

// The bare name if ptxas is on the path, so that the printed command works on other machines.
std::string find_ptxas() {
  const auto environment = os::Environment::inherited();
  for (const std::string& path : os::find_on_path("ptxas", environment)) {
    if (path.starts_with('/')) return "ptxas";
  }
  const std::vector<std::string> found = driver::find_all_ptxas(environment);
  if (!found.empty()) return found.front();
  throw Error("ptxas is neither on the path nor in a CUDA toolkit; name it with --ptxas");
}

std::string ask_version(const std::string& program) {
  const std::string output = os::output_of({program, "--version"});
  std::string_view release = after(output, output.find("release"));
  return release.empty() ? "unknown" : std::string(next_field(release, '\n'));
}

}  // namespace

Ptxas::Ptxas(const std::string& program, const std::vector<std::string>& arguments)
    : program_(program.empty()          ? find_ptxas()
               : contains(program, "/") ? os::absolute_path(program)
                                        : program),
      version_(ask_version(program_)) {
  for (size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    const std::string_view option = first(word, word.find('='));
    const bool has_value = option != word;
    if (is_listed(option, "-o --output-file")) {
      at += has_value ? 0 : 1;
      continue;
    }
    if (!word.starts_with('-') &&
        (word.ends_with(".ptx") || (at == 0 && base_name(word) == "ptxas")))
      continue;
    flags_.push_back(word);
    chooses_kernels_ |= is_listed(option, "-e --entry");
    if (!is_listed(option, "-arch --gpu-name")) continue;
    std::string_view value = has_value || at + 1 == arguments.size() ? word : arguments[at + 1];
    value = after(value, value.rfind('_') + 1);
    arch_ = cuda::consume_arch(value);
  }
}

std::vector<Compile> Ptxas::plan(const std::vector<PtxFile>& files) const {
  std::vector<Compile> compiles;
  const auto add = [&](size_t index, const Body& body) {
    std::vector<std::string> command{program_};
    if (!arch_) command.push_back("-arch=" + cuda::sm_name(files[index].arch));
    if (files[index].is_relocatable) command.emplace_back("--compile-only");
    command.insert(command.end(), flags_.begin(), flags_.end());
    if (body.is_kernel) command.push_back("--entry=" + body.name);
    command.push_back(files[index].name);
    compiles.push_back(
        {index, body.name, !body.name.empty() && !body.is_kernel, std::move(command)});
  };
  for (size_t index = 0; index < files.size(); ++index) {
    if (chooses_kernels_ || files[index].bodies.size() != 1) add(index, {});
    if (chooses_kernels_) continue;
    for (const Body& body : files[index].bodies) add(index, body);
  }
  return compiles;
}

}  // namespace jitprobe::commands::repro
