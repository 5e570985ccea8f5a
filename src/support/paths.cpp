#include "support/paths.h"

#include "support/host.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe {

bool is_absolute_path(std::string_view path) {
  const bool has_drive = after(path, 1).starts_with(":/") || after(path, 1).starts_with(":\\");
  const bool is_of_windows =
      on_windows || users_shell == Shell::powershell;  // As in a trace from there.
  return path.starts_with('/') || (is_of_windows && (has_drive || path.starts_with('\\')));
}

std::string as_operand(std::string_view path) {
  return std::string(path.starts_with('-') ? "./" : "").append(path);
}

std::string folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(first(path, std::max<size_t>(slash, 1)));
}

std::string safe_stem(std::string_view path) {
  std::string stem(first(base_name(path), 128));
  std::ranges::replace_if(
      stem,
      [](char c) {
        return !is_word({&c, 1}, ".+-");
      },
      '_');
  if (stem.empty() || stem[0] == '.' || stem[0] == '-') stem.insert(stem.begin(), '_');
  return stem;
}

}  // namespace jitprobe
