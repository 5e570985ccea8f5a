#pragma once

#include <optional>

#include "commands/common/flags.h"
#include "support/text.h"
#include "trace/records.h"

namespace jitprobe::commands {

// "jitprobe OPTIONS -- COMMAND", or nothing if the command does not fit on a line or has parts
// hidden.
std::optional<std::string> command_to_rerun(Arguments options, const Arguments& command);

// The fixes in a report on a saved trace are for the machine that recorded it.
inline void advise_for_machine_of(const trace::Header& header) {
  users_shell = header.is_from_windows() ? Shell::powershell : Shell::posix;
}

}  // namespace jitprobe::commands
