#include "findings/advice/settings.h"

#include "cuda/variables/driver_settings.h"
#include "cuda/variables/names.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::analysis {

Fix advise_other_cache() {
  return {"name a folder that this user can write to, and that outlives the run:",
          {users_shell == Shell::powershell
               ? format("$env:{} = \"$env:LOCALAPPDATA\\cuda-cache\"", variable::cache_path)
               : format("export {}=\"/var/tmp/cuda-cache-$(id -u)\"", variable::cache_path)}};
}

Fix advise_lazy_loading() {
  Fix fix{"load lazily (a program whose kernels wait for each other can then deadlock):"};
  add_setting(fix, format("{}=LAZY", variable::module_loading));
  return fix;
}

Fix advise_larger_cache(uint64_t limit) {
  if (limit >= largest_cache_limit)
    return {"the limit is at the driver's maximum, so only machine code removes the compile."};
  Fix fix{"raise the limit, in bytes, to the driver's maximum of 4 GiB:"};
  add_setting(fix, format("{}={}", variable::cache_max_size, largest_cache_limit));
  return fix;
}

Fix advise_unset(std::string_view variable, std::string_view risk) {
  const std::string warning = risk.empty() ? "" : format(" ({})", risk);
  Fix fix{
      users_shell == Shell::powershell
          ? format(
                "remove it{} where it is set: in Visual Studio, the project's Debugging > "
                "Environment "
                "or its Nsight User Properties; else Windows' own variables. For this PowerShell:",
                warning)
          : format("unset it{}:", warning)};
  add_unset(fix, variable);
  return fix;
}

void add_setting(Fix& fix, std::string_view assignment) {
  const std::string_view name = next_field(assignment, '=');
  fix.commands.push_back(export_command(name, assignment));
  fix.variables.push_back({std::string(name), std::string(assignment)});
}

void add_unset(Fix& fix, std::string_view variable) {
  fix.commands.push_back(unset_command(variable));
  fix.variables.push_back({std::string(variable)});
}

void add_lasting_folder(Fix& fix, std::string_view variable, std::string_view short_name) {
  fix.commands.push_back(format("export {}=\"/var/tmp/{}-cache-$(id -u)\"", variable, short_name));
  // Such a cache holds code, and on a shared machine another user may have made the folder first.
  fix.commands.push_back(
      format("mkdir -pm 700 \"${0}\" && test -O \"${0}\" || unset {0}", variable));
  fix.variables.push_back({.name = std::string(variable), .is_folder = true});
}

std::optional<LastingFolder> read_lasting_folder(std::string_view line) {
  if (!consume(line, "export ")) return std::nullopt;
  const std::string_view variable = next_field(line, '=');
  if (!consume(line, "\"/var/tmp/") || !contains(line, "-cache-$(id -u)")) return std::nullopt;
  return LastingFolder{std::string(variable), std::string(first(line, line.rfind("-cache-")))};
}

bool is_guard_of_folder(std::string_view line) { return line.starts_with("mkdir -pm 700 \"$"); }

std::string export_command(std::string_view variable, std::string_view value) {
  if (users_shell == Shell::powershell)
    return format("$env:{} = {}", variable, powershell_string(value));
  return format("export {}={}", variable, shell_word(value));
}

std::string unset_command(std::string_view variable) {
  if (users_shell == Shell::powershell)
    return "Remove-Item -LiteralPath " + shell_word(format("Env:{}", variable));
  return "unset " + shell_word(variable);
}

std::string prepend_command(std::string_view variable, std::string_view word) {
  return format("export {0}={1}\"${{{0}:+:${0}}}\"", variable, word);
}

std::string prefer_folder_of(std::string_view library) {
  return prepend_command(variable::library_path, shell_word(folder_of(std::string(library))));
}

std::string drop_from_library_path(std::string_view folder) {
  return format(
      "export LD_LIBRARY_PATH=\"$(echo \"$LD_LIBRARY_PATH\" | tr : '\\n' | "
      "while read -r f; do [ \"${{f:-.}}\" -ef {} ] || echo \"$f\"; done | paste -sd:)\"",
      shell_word(folder));
}

std::string assignment_in(Variables variables, std::string_view name) {
  return format("{}={}", name, find_value(variables, name).value_or(""));
}

}  // namespace jitprobe::analysis
