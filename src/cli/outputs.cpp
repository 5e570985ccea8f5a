#include "cli/outputs.h"

#include <cerrno>

#include "report/text.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace jitprobe::cli {

void tell(std::string_view message) {
  write_all(STDERR_FILENO, format("jitprobe: {}\n", printable(message)));
}

void print(std::string_view text) {
  if (const int error = write_all(STDOUT_FILENO, text))
    throw Error("cannot write to stdout: " + describe_errno(error));
}

void Outputs::add_flags(Flags& flags) {
  flags.option("--json", "FILE", "Also write the report as JSON; - is stdout", json_path_);
  flags.option("--color", "WHEN", "auto (the default), always or never",
               [this](const std::string& when) {
                 if (when != "auto" && when != "always" && when != "never")
                   throw Error(format("'{}' is none of auto, always and never", when));
                 color_ = when;
               });
  flags.flag("-q,--quiet", "Print no text report and no progress", quiet_);
}

void Outputs::open(const std::vector<std::string>& protected_paths) {
  if (json_path_.empty()) return;
  for (const std::string& path : protected_paths) {
    if (is_regular_file(path) && is_same_file(path, json_path_))
      throw Error(format("--json would overwrite {}", path));
  }
  json_file_.emplace(json_path_);
}

void Outputs::write(const Formats& formats) {
  const bool json_takes_its_place = json_path_ == "-" && text_descriptor_ == STDOUT_FILENO;
  const int error =
      quiet_ || json_takes_its_place
          ? 0
          : write_all(text_descriptor_, report::to_text(formats.document, wants_color()));
  if (json_file_) {
    json_file_->write(formats.json());
    json_file_->check();
  }
  if (error != 0 && text_descriptor_ == STDOUT_FILENO)
    throw Error("cannot write to stdout: " + describe_errno(error));
}

bool Outputs::wants_color() const {
  if (color_ != "auto") return color_ == "always";
  return isatty(text_descriptor_) == 1 && environment_value("NO_COLOR").empty() &&
         environment_value("TERM") != "dumb";
}

}  // namespace jitprobe::cli
