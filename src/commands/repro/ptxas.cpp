#include "commands/repro/ptxas.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "cuda/driver/toolkit.h"
#include "cuda/image/names.h"
#include "os/descriptor.h"
#include "os/files.h"
#include "os/process/spawn.h"
#include "support/text.h"

namespace jitprobe::repro {
namespace {

// Without a folder if that finds it, so that the command works on another machine too.
std::string find_ptxas() {
  const auto environment = launch::Environment::inherited();
  for (const std::string& folder : split(environment.get("PATH").value_or(""), ':')) {
    if (folder.starts_with('/') && is_regular_file(folder + "/ptxas")) return "ptxas";
  }
  for (const std::string& root : launch::toolkit_roots(environment)) {
    if (is_regular_file(root + "/bin/ptxas")) return root + "/bin/ptxas";
  }
  throw Error("ptxas is neither on the path nor in a CUDA toolkit; name it with --ptxas");
}

std::string ask_version(const std::string& program) {
  Pipe pipe = make_pipe();
  const int pid = launch::spawn({program, "--version"}, launch::Environment::inherited(), [&pipe] {
                    dup2(pipe.write_end.get(), STDOUT_FILENO);
                  }).pid;
  pipe.write_end.reset();
  std::string output;
  std::array<char, 1024> chunk{};
  for (ssize_t count = 0; (count = read(pipe.read_end.get(), chunk.data(), chunk.size())) > 0;)
    output.append(chunk.data(), static_cast<size_t>(count));
  waitpid(pid, nullptr, 0);
  std::string_view release = after(output, output.find("release"));
  return release.empty() ? "unknown" : std::string(next_field(release, '\n'));
}

// Whether the word is the option, alone or with "=VALUE".
bool is_option(std::string_view word, std::string_view short_name, std::string_view long_name) {
  word = first(word, word.find('='));
  return word == short_name || word == long_name;
}

}  // namespace

Ptxas::Ptxas(const std::string& program, const std::vector<std::string>& arguments)
    : program_(program.empty()          ? find_ptxas()
               : contains(program, "/") ? std::filesystem::absolute(program).string()
                                        : program),
      version_(ask_version(program_)) {
  for (size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    const bool has_value = contains(word, "=");
    if (is_option(word, "-o", "--output-file")) {
      at += has_value ? 0 : 1;
      continue;
    }
    if (!word.starts_with('-') &&
        (word.ends_with(".ptx") || (at == 0 && base_name(word) == "ptxas")))
      continue;
    flags_.push_back(word);
    chooses_kernels_ |= is_option(word, "-e", "--entry");
    if (!is_option(word, "-arch", "--gpu-name")) continue;
    std::string_view value = has_value || at + 1 == arguments.size() ? word : arguments[at + 1];
    value = after(value, value.rfind('_') + 1);
    arch_ = image::consume_arch(value);
  }
}

std::vector<Compile> Ptxas::plan(const std::vector<PtxFile>& files) const {
  std::vector<Compile> compiles;
  const auto add = [&](size_t index, const Body& body) {
    std::vector<std::string> command{program_};
    if (!arch_) command.push_back("-arch=" + image::sm_name(files[index].arch));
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

}  // namespace jitprobe::repro
