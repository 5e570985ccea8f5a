#include "commands/common/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "os/descriptor.h"
#include "os/files.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands {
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

Flags::Flags(std::string_view usage, std::string_view description)
    : usage_(usage), app_(std::make_unique<CLI::App>(std::string(description))) {
  app_->formatter(std::make_shared<HelpFormatter>(usage_));
  app_->allow_windows_style_options(false);  // A path may start with a slash.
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
  options_.push_back({names, value_name, help});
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
  options_.push_back({names, "", help});
}

// CLI11's own positionals would split a file name that looks like "[a,b]".
void Flags::operands(Arguments& values) {
  operands_ = &values;
  app_->allow_extras();
}

void Flags::command_line(Arguments& words) {
  words_after_dashes(words);
  needs_command_line_ = true;
}

Arguments Flags::words_of(const std::string& name) const {
  const CLI::Option* option = app_->get_option_no_throw(name);
  if (option == nullptr) return {};  // Some are only for Linux.
  const bool is_flag = option->get_items_expected_max() == 0;
  if (is_flag) return option->count() != 0 && option->as<bool>() ? Arguments{name} : Arguments();
  Arguments words;
  for (const std::string& value : option->results()) words.insert(words.end(), {name, value});
  return words;
}

bool Flags::parse(Arguments arguments) {
  argument_count_ = arguments.size();
  const auto dashes = std::ranges::find(arguments, "--");
  Arguments literal(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  std::ranges::reverse(arguments);
  try {
    app_->parse(arguments);
  } catch (const CLI::CallForHelp&) {
    os::write_all(os::standard_output, app_->help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw Error(format("{}. Usage: {}", error.what(), usage_));
  }
  if (after_dashes_ != nullptr) *after_dashes_ = std::exchange(literal, {});
  if (needs_command_line_ && after_dashes_->empty())
    throw Error("no command follows '--'. Usage: " + usage_);
  if (operands_ == nullptr) return true;
  Arguments words = app_->remaining();
  for (const std::string& word : words) {
    if (word.starts_with('-') && word != "-")
      throw Error(format("unknown option {}. Usage: {}", word, usage_));
  }
  words.insert(words.end(), literal.begin(), literal.end());
  operands_->clear();
  for (const std::string& word : words)
    std::ranges::move(os::paths_of_operand(word), std::back_inserter(*operands_));
  return true;
}

}  // namespace jitprobe::commands
