#include "commands/common/command.h"

#include "jitprobe/contract.h"
#include "os/mapped_file.h"
#include "os/output_file.h"
#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::commands::man_page {
namespace {

// One line of text for roff, in which nothing is a request or an escape.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text)
    line += c == '\\' ? "\\e" : c == '-' ? "\\-" : std::string(1, c == '\n' ? ' ' : c);
  return line + '\n';
}

std::string section_for(const Command& command) {
  Flags flags(command.usage, command.description);
  const Action owner_of_values = command.define(flags);
  std::string text = format(".SS {}\n{}.PP\n.B {}", command.name, roff_line(command.description),
                            roff_line(command.usage));
  for (const Option& option : flags.options())
    text += format(".TP\n.B {}{}", roff_line(trimmed(option.names + " " + option.value_name)),
                   roff_line(option.help));
  return text;
}

struct Options {
  explicit Options(Flags& flags) { flags.operands(paths); }

  int execute() const {
    if (paths.size() != 2) throw Error("man-page needs a template and the file to write");
    std::string sections;
    for (const Command* command : all_commands()) {
      if (!command->summary.empty()) sections += section_for(*command);
    }
    os::OutputFile page(paths[1]);
    page.write(fill_template(
        os::MappedFile(paths[0]).content(),
        {{"version", "jitprobe " JITPROBE_VERSION}, {"commands", trimmed(sections)}}));
    page.check();
    return exit_code::success;
  }

  Arguments paths;
};

}  // namespace

extern const Command definition{
    .name = "man-page",
    .usage = "jitprobe man-page TEMPLATE OUTPUT",
    .description = "Fills the commands and their options into the man page. The build calls it.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::man_page
