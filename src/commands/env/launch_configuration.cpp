#include "commands/env/launch_configuration.h"

#include "findings/advice/settings.h"
#include "render/json.h"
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
    if (name.starts_with("JITPROBE_")) environment.push_back({{"name", name}, {"value", value}});
    commands.push_back(format("set environment {}={}", name, value));
  }
  return dump({{"environment", environment},
               {"initCommands", commands},
               {"setupCommands", json_list(commands, [](const std::string& text) {
                  return Json{{"text", text}};
                })}});
}

}  // namespace jitprobe::commands::env
