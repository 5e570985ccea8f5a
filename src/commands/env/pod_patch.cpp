#include "commands/env/pod_patch.h"

#include "render/json.h"
#include "support/text.h"

namespace jitprobe::commands::env {
namespace {

// Kubernetes takes $(NAME) for a variable, and $$ for a dollar sign.
std::string as_literal(const std::string& word) {
  std::string literal;
  for (const char letter : word) literal.append(letter == '$' ? 2 : 1, letter);
  return literal;
}

}  // namespace

std::string to_text(const PodPatch& patch) {
  using render::Json;
  std::vector<std::string> words{
      "/.jitprobe/jitprobe", "-o",
      patch.trace.empty() ? "/.jitprobe-trace/start.jitprobe" : patch.trace};
  words.insert(words.end(), patch.options.begin(), patch.options.end());
  words = transformed(words, as_literal);
  words.emplace_back("--");
  // These are copied from the pod, where they mean the same.
  words.insert(words.end(), patch.command.begin(), patch.command.end());

  const auto mount = [](const char* name, bool is_read_only) {
    return Json{{"name", name}, {"mountPath", format("/.{}", name)}, {"readOnly", is_read_only}};
  };
  const auto volume = [](const char* name) {
    return Json{{"name", name}, {"emptyDir", Json::object()}};
  };
  // With these, a namespace that allows only restricted pods takes it too.
  const Json restrictions{{"allowPrivilegeEscalation", false},
                          {"capabilities", {{"drop", {"ALL"}}}},
                          {"runAsNonRoot", true},
                          {"runAsUser", 65534},
                          {"seccompProfile", {{"type", "RuntimeDefault"}}}};
  const Json copier{{"name", "jitprobe"},
                    {"image", patch.image},
                    {"securityContext", restrictions},
                    {"volumeMounts", Json::array({mount("jitprobe", false)})}};
  const Json program{
      {"name", patch.container},
      {"command", words},
      {"volumeMounts", Json::array({mount("jitprobe", true), mount("jitprobe-trace", false)})}};
  const Json spec{{"initContainers", Json::array({copier})},
                  {"containers", Json::array({program})},
                  {"volumes", Json::array({volume("jitprobe"), volume("jitprobe-trace")})}};
  return render::dump(
      {{"spec", patch.is_for_template ? Json{{"template", {{"spec", spec}}}} : spec}});
}

}  // namespace jitprobe::commands::env
