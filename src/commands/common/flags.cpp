#include "commands/common/flags.h"

#include <CLI/CLI.hpp>

#include "os/descriptor.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(30); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: " + usage_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 ? "" : " " + option->get_type_name();
  }

 private:
  std::string usage_;
};

}  // namespace

Flags::Flags(const std::string& usage, const std::string& description)
    : usage_(usage), app_(std::make_unique<CLI::App>(description)) {
  app_->formatter(std::make_shared<HelpFormatter>(usage));
}

Flags::~Flags() = default;

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   const std::function<void(const std::string&)>& take) {
  const auto take_each = [names, take](const CLI::results_t& values) {
    try {
      for (const std::string& value : values) take(value);
    } catch (const Error& error) {
      throw Error(format("{}: {}", names, error.what()));
    }
    return true;
  };
  app_->add_option(names, take_each, help)->type_name(value_name)->take_all();
}

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   std::string& value) {
  option(names, value_name, help, [&value](const std::string& given) {
    if (given.empty()) throw Error("the value is empty");
    value = given;
  });
}

void Flags::flag(const std::string& names, const std::string& help, bool& value) {
  app_->add_flag(names, value, help);
}

// CLI11's own positionals would split a file name that looks like "[a,b]".
void Flags::operands(Arguments& values) {
  operands_ = &values;
  app_->allow_extras();
}

bool Flags::parse(Arguments arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  const Arguments literal(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  std::ranges::reverse(arguments);
  try {
    app_->parse(arguments);
  } catch (const CLI::CallForHelp&) {
    write_all(STDOUT_FILENO, app_->help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw Error(format("{}. Usage: {}", error.what(), usage_));
  }
  if (operands_ == nullptr) return true;
  *operands_ = app_->remaining();
  for (const std::string& word : *operands_) {
    if (word.starts_with('-') && word != "-")
      throw Error(format("unknown option {}. Usage: {}", word, usage_));
  }
  operands_->insert(operands_->end(), literal.begin(), literal.end());
  return true;
}

bool Flags::parse_with_rest(const Arguments& arguments, Arguments& words) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) words.assign(dashes + 1, arguments.end());
  return parse({arguments.begin(), dashes});
}

bool Flags::parse_with_command(const Arguments& arguments, Arguments& command) {
  if (!parse_with_rest(arguments, command)) return false;
  if (command.empty()) throw Error("no command follows '--'. Usage: " + usage_);
  return true;
}

}  // namespace jitprobe::cli
