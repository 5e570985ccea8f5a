#include <unistd.h>

#include "commands/commands.h"
#include "commands/common/cure_reports.h"
#include "commands/common/gate.h"
#include "commands/common/outputs.h"
#include "cuda/driver/libcuda.h"
#include "cuda/image/names.h"
#include "jitprobe/contract.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

void print_max_ptx() {
  const driver::PtxTrial trial = driver::try_ptx(false);
  if (!trial.newest) {
    throw Error(format("the limit is unknown: {}. jitprobe doctor says more",
                       trial.result < 0 ? driver::describe_init_failure(trial.result)
                                        : format("the driver returned error {}", trial.result)));
  }
  print(image::to_string(*trial.newest) + '\n');
}

}  // namespace

int doctor_command(const Arguments& arguments) {
  bool only_max_ptx = false;
  Outputs outputs(STDOUT_FILENO);
  Gate gate;
  Flags flags("jitprobe doctor [OPTIONS]",
              "Checks this machine's GPUs, driver, cache and variables, and finds the newest PTX "
              "that it takes.");
  flags.flag("--max-ptx", "Print only that version, such as 9.0", only_max_ptx);
  gate.add_fail_on(flags, doctor::finding_ids());
  outputs.add_flags(flags);
  if (!flags.parse(arguments)) return exit_code::success;
  if (only_max_ptx) {
    if (arguments.size() > 1) throw Error("--max-ptx goes with no other option");
    print_max_ptx();
    return exit_code::success;
  }
  outputs.open({});
  const doctor::Checkup checkup = doctor::examine(launch::Environment::inherited());
  outputs.write(
      {.document = report::to_document(checkup), .json = [&] { return report::to_json(checkup); }});
  return gate.trips(checkup.findings) ? exit_code::gate_tripped : exit_code::success;
}

}  // namespace jitprobe::cli
