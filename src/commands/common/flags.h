#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace jitprobe::commands {

using Arguments = std::vector<std::string>;

// An option as it was defined.
struct Option {
  std::string names;       // "-o,--output"
  std::string value_name;  // Empty for a flag.
  std::string help;
  std::vector<std::string> suggestions;
};

// The flags of one command. It keeps CLI11, which is slow to compile, out of the commands' files.
class Flags {
 public:
  Flags(std::string_view usage, std::string_view description);
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;
  ~Flags();

  // `take` is called for each use of the option, and may throw Error.
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              const std::function<void(const std::string&)>& take);
  void option(const std::string& names, const std::string& value_name, const std::string& help,
              std::string& value);
  void flag(const std::string& names, const std::string& help, bool& value);
  void operands(Arguments& values);

  // The words after "--" go to `words` untouched. A command line must have some.
  void words_after_dashes(Arguments& words) { after_dashes_ = &words; }
  void command_line(Arguments& words);

  // What a shell offers for the option that was defined last, and for the operands.
  void suggest_values(std::vector<std::string> values) {
    options_.back().suggestions = std::move(values);
  }
  void suggest_operands(std::vector<std::string> values) {
    operand_suggestions_ = std::move(values);
  }

  const std::vector<Option>& options() const { return options_; }
  const std::vector<std::string>& operand_suggestions() const { return operand_suggestions_; }

  // False if help was asked for, and has been printed. Throws Error for bad usage.
  bool parse(Arguments arguments);

  // Each use of this option in the parsed line, with its value as a word of its own.
  Arguments words_of(const std::string& name) const;

  size_t argument_count() const { return argument_count_; }

 private:
  std::string usage_;
  std::vector<Option> options_;
  std::vector<std::string> operand_suggestions_;
  Arguments* operands_ = nullptr;
  Arguments* after_dashes_ = nullptr;
  bool needs_command_line_ = false;
  size_t argument_count_ = 0;
  std::unique_ptr<CLI::App> app_;
};

}  // namespace jitprobe::commands
