#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace jitprobe::cli {

using Arguments = std::vector<std::string>;

// The flags of one command. It keeps CLI11, which is slow to compile, out of the commands' files.
class Flags {
 public:
  Flags(const std::string& usage, const std::string& description);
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

  // False if help was asked for, and has been printed. Throws Error for bad usage.
  bool parse(Arguments arguments);

  // For a command line that may end in "-- WORDS", which are left in `words` untouched.
  bool parse_with_rest(const Arguments& arguments, Arguments& words);

  // For a command line that ends in "-- COMMAND", which is left in `command` untouched.
  bool parse_with_command(const Arguments& arguments, Arguments& command);

 private:
  std::string usage_;
  Arguments* operands_ = nullptr;
  std::unique_ptr<CLI::App> app_;
};

}  // namespace jitprobe::cli
