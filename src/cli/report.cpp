#include "cli/commands.h"
#include "cli/diagnosis_output.h"
#include "collect/saved_trace.h"
#include "jitprobe/contract.h"
#include "support/error.h"

namespace jitprobe::cli {

int report_command(const Arguments& arguments) {
  Arguments paths;
  Flags flags("jitprobe report [OPTIONS] TRACE",
              "Reports on a saved trace. Needs neither a GPU nor the program.");
  flags.operands(paths);
  DiagnosisOutput output(flags, STDOUT_FILENO);
  if (!flags.parse(arguments)) return exit_code::success;
  if (paths.size() != 1)
    throw Error("report needs one trace. Record one with: jitprobe -o TRACE -- COMMAND");
  output.outputs.open(paths);
  return output.present(collect::open_saved_trace(paths.front())) ? exit_code::gate_tripped
                                                                  : exit_code::success;
}

}  // namespace jitprobe::cli
