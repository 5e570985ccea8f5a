#include "record/launch/debugger.h"

#include "cuda/variables/names.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::launch {
namespace {

// gdb runs nothing then, which would read as a start that took no time.
void refuse_script(const std::string& debugger, const std::string& name) {
  const auto found = contains(name, "/") ? std::vector<std::string>() : os::find_on_path(name);
  const std::string path = found.empty() ? name : found.front();
  if (!os::is_regular_file(path) || !os::MappedFile(path).content().starts_with("#!")) return;
  throw Error(format("{} cannot run {}, which is a script; name its interpreter before it",
                     base_name(debugger), name));
}

}  // namespace

void check_debugger(const std::string& debugger) {
  const std::string_view name = base_name(debugger);
  if (name != "gdb" && name != "cuda-gdb" && name != "compute-sanitizer") {
    throw Error(format("'{}' is none of gdb, cuda-gdb and compute-sanitizer", debugger));
  }
}

std::vector<std::string> under_debugger(const std::string& debugger,
                                        const std::vector<std::string>& command,
                                        const ProbeSetup& probe) {
  std::vector<std::string> wrapper{"env"};
  const bool is_sanitizer = base_name(debugger) == "compute-sanitizer";
  for (const auto& [name, value] : probe.variables) {
    // The sanitizer takes NVTX itself, for the program's annotations of its memory.
    if (!is_sanitizer || name != variable::nvtx_injection)
      wrapper.push_back(format("{}={}", name, value));
  }
  std::vector<std::string> words{debugger};
  if (is_sanitizer) {
    words.insert(words.end(), {"--target-processes", "all"});
    words.insert(words.end(), wrapper.begin(), wrapper.end());
  } else {
    refuse_script(debugger, command.front());
    words.insert(words.end(),
                 {"-batch-silent", "-return-child-result", "-ex", "handle all nostop noprint pass",
                  "-ex", "set exec-wrapper " + shell_command(wrapper), "-ex", "run", "--args"});
  }
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

}  // namespace jitprobe::launch
