// Each command takes the arguments after its name, returns the exit code, and throws Error.
#pragma once

#include "commands/common/flags.h"

namespace jitprobe::cli {

int run_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int compare_command(const Arguments& arguments);
int diff_command(const Arguments& arguments);
int env_command(const Arguments& arguments);
int inspect_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int cache_command(const Arguments& arguments);
int warm_command(const Arguments& arguments);
int repro_command(const Arguments& arguments);
int explain_command(const Arguments& arguments);

}  // namespace jitprobe::cli
