#include "commands/env/pod_patch.h"

#include "render/json.h"
#include "support/lists.h"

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
      "/.jitprobe/bin/jitprobe", "-o",
      patch.trace.empty() ? "/.jitprobe-trace/start.jitprobe" : patch.trace};
  words.insert(words.end(), patch.options.begin(), patch.options.end());
  words = transformed(words, as_literal);
  words.emplace_back("--");
  // These are copied from the pod, where they mean the same.
  words.insert(words.end(), patch.command.begin(), patch.command.end());

  const Json spec{{"containers",
                   {{{"name", patch.container},
                     {"command", words},
                     {"volumeMounts",
                      {{{"name", "jitprobe"}, {"mountPath", "/.jitprobe"}, {"readOnly", true}},
                       {{"name", "jitprobe-trace"}, {"mountPath", "/.jitprobe-trace"}}}}}}},
                  {"volumes",
                   {{{"name", "jitprobe"}, {"image", {{"reference", patch.image}}}},
                    {{"name", "jitprobe-trace"}, {"emptyDir", Json::object()}}}}};
  return render::dump(
      {{"spec", patch.is_for_template ? Json{{"template", {{"spec", spec}}}} : spec}});
}

}  // namespace jitprobe::commands::env
