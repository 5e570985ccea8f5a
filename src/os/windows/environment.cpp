#include "os/environment.h"

#include "os/files.h"
#include "os/windows/folders.h"
#include "os/windows/win32.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {

Environment Environment::inherited() { return Environment(variables_of_process()); }

std::string canonical_variable(std::string_view name) { return upper_case(name); }

std::string environment_value(std::string_view name) {
  return Environment::inherited().get(name).value_or("");
}

void unset_variable(std::string_view name) {
  SetEnvironmentVariableW(to_utf16(name).c_str(), nullptr);
}

// As cmd looks: in the working folder first, and with each extension that a program may have.
std::vector<std::string> find_on_path(std::string_view name, const Environment& environment) {
  std::vector<std::string> stems{std::string(name)};
  const bool has_folder = name.find_first_of("/\\:") != std::string_view::npos;
  for (const std::string& folder :
       has_folder ? std::vector<std::string>() : path_folders(environment))
    stems.push_back(format("{}/{}", folder, name));
  std::vector<std::string> found;
  for (const std::string& stem : stems) {
    for (const std::string_view extension : {".com", ".exe", ".bat", ".cmd"}) {
      const bool has_it = matches_pattern(format("*{}", extension), std::string(name));
      const std::string path = format("{}{}", stem, has_it ? "" : extension);
      if (is_regular_file(path)) found.push_back(real_path(path));
    }
  }
  return found;
}

}  // namespace jitprobe::os
