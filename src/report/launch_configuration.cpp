#include "report/launch_configuration.h"

#include "analysis/advice.h"
#include "report/json.h"

namespace jitprobe::report {

std::string as_shell_exports(const Assignments& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text += analysis::export_command(name, value) + '\n';
  return text;
}

std::string as_launch_json(const Assignments& variables) {
  return dump({{"environment", json_list(variables, [](const auto& variable) {
                  return Json{{"name", variable.first}, {"value", variable.second}};
                })}});
}

}  // namespace jitprobe::report
