#include "commands/compare/fixes/python_overlay.h"

#include "os/files.h"
#include "render/json.h"
#include "support/text.h"

namespace jitprobe::commands::compare {

bool needs_python(const analysis::Candidate& change) {
  return !change.fix.overlay.python.empty() || !change.fix.overlay.hidden.empty();
}

// In a folder of that name, its frames count as a package's and never as the user's own lines.
PythonOverlay::PythonOverlay(const std::string& parent_folder, const Changes& changes,
                             os::Environment& environment)
    : folder_(parent_folder + "/site-packages") {
  using render::Json;
  os::remove_folder(folder_);
  if (std::ranges::none_of(changes, needs_python)) return;
  // JSON of only lists and texts is Python too.
  const Json list = render::json_list(changes, [](const analysis::Candidate& change) {
    const analysis::Overlay& overlay = change.fix.overlay;
    return Json::array({overlay.python, overlay.after_import,
                        render::json_list(overlay.hidden, [](const analysis::HiddenPackage& each) {
                          return Json::array({each.package, each.distribution});
                        })});
  });
  os::make_folder(folder_);
  os::write_new_file(folder_ + "/changes", render::dump(list));
  os::write_new_file(folder_ + "/sitecustomize.py", sitecustomize_py);
  const std::string others = environment.get("PYTHONPATH").value_or("");
  environment.set("PYTHONPATH", others.empty() ? folder_ : format("{}:{}", folder_, others));
}

std::optional<std::vector<std::string>> PythonOverlay::lines_of(size_t change) const {
  std::optional<std::vector<std::string>> lines;
  for (const std::string& note : split(os::read_small_file(folder_ + "/notes"), '\n')) {
    std::string_view line = note;
    if (next_field(line, ' ') != std::to_string(change)) continue;
    if (!lines) lines.emplace();
    if (!line.empty() && std::ranges::count(*lines, line) == 0) lines->emplace_back(line);
  }
  return lines;
}

}  // namespace jitprobe::commands::compare
