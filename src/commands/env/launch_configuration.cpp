#include "commands/env/launch_configuration.h"

#include "findings/advice/settings.h"
#include "render/json.h"
#include "support/error.h"
#include "support/host.h"
#include "support/text.h"

namespace jitprobe::commands::env {

using namespace render;

std::string as_shell_exports(const Assignments& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text += analysis::export_command(name, value) + '\n';
  return text;
}

// Nsight gives `environment` to cuda-gdb itself, so the variables that load a probe are set by the
// debugger, for the program alone. Nsight reads initCommands, and the C/C++ extension
// setupCommands.
std::string as_launch_json(const Assignments& variables) {
  Json environment = Json::array();
  std::vector<std::string> commands;
  for (const auto& [name, value] : variables) {
    if (on_windows || name.starts_with("JITPROBE_"))
      environment.push_back({{"name", name}, {"value", value}});
    commands.push_back(format("set environment {}={}", name, value));
  }
  if (on_windows) return dump({{"environment", environment}});
  return dump({{"environment", environment},
               {"initCommands", commands},
               {"setupCommands", json_list(commands, [](const std::string& text) {
                  return Json{{"text", text}};
                })}});
}

std::string for_visual_studio(const Assignments& variables) {
  std::string lines;
  Json object = Json::object();
  for (const auto& [name, value] : variables) {
    if (contains(value, "$(") || contains(value, "${") ||
        value.find_first_of("%\r\n") != std::string::npos)
      throw Error(format(
          "Visual Studio would not take {} as it is; choose a path without '$' or '%'", value));
    lines += format("{}={}\n", name, value);
    object[std::string(name)] = value;
  }
  return format(
      "In the project's properties, under Debugging > Environment:\n\n{}\n"
      "For CMake, in the configuration of launch.vs.json:\n\n\"env\": {}",
      lines, dump(object));
}

}  // namespace jitprobe::commands::env
