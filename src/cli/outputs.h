#pragma once

#include <functional>
#include <optional>

#include "cli/flags.h"
#include "report/document.h"
#include "support/output_file.h"

namespace jitprobe::cli {

// One line on stderr, made printable, under jitprobe's name.
void tell(std::string_view message);

// To stdout. Throws Error.
void print(std::string_view text);

// The flags that say where a report goes and how it looks.
class Outputs {
 public:
  explicit Outputs(int text_descriptor) : text_descriptor_(text_descriptor) {}

  void add_flags(Flags& flags);

  void keep_quiet() { quiet_ = true; }
  void change_paths(std::string (*change)(std::string_view)) { json_path_ = change(json_path_); }

  // Refuses to write over any of `protected_paths`.
  void open(const std::vector<std::string>& protected_paths);

  // Each format is made only if it is wanted.
  struct Formats {
    report::Document document;
    std::function<std::string()> json;
  };
  void write(const Formats& formats);

  bool is_quiet() const { return quiet_; }

 private:
  bool wants_color() const;

  int text_descriptor_;
  std::string json_path_;
  std::string color_ = "auto";
  bool quiet_ = false;
  std::optional<OutputFile> json_file_;
};

}  // namespace jitprobe::cli
