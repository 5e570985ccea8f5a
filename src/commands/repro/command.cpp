#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>

#include "commands/commands.h"
#include "commands/common/cure_reports.h"
#include "commands/common/outputs.h"
#include "commands/common/progress_bar.h"
#include "commands/repro/ptx_files.h"
#include "commands/repro/ptxas.h"
#include "commands/repro/ranking.h"
#include "cuda/arch/gpus.h"
#include "jitprobe/contract.h"
#include "os/files.h"
#include "os/resources.h"
#include "render/markdown.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::cli {
namespace {

using repro::Reproduction;

void check_is_new(const std::string& folder) {
  std::error_code error;
  if (folder.empty()) throw Error("repro needs -o DIR, the folder to write");
  if (std::filesystem::exists(folder, error) &&
      !(std::filesystem::is_directory(folder, error) && std::filesystem::is_empty(folder, error)))
    throw Error(format("{} is there already; name a new or empty folder", folder));
}

std::string describe_system() {
  utsname system{};
  uname(&system);
  return format("{} {} on {}", system.sysname, system.release, system.machine);
}

void write_bug_report(const Reproduction& reproduction) {
  const std::string& folder = reproduction.folder;
  write_new_file(folder + "/repro.sh",
                 format("#!/usr/bin/env bash\ncd \"$(dirname \"$0\")\" || exit\nexec {}\n",
                        repro::command_line(reproduction.culprit())),
                 0777);
  write_new_file(folder + "/README.md", report::to_markdown(report::to_document(reproduction)));
  write_new_file(folder + "/report.json", report::to_json(reproduction));
}

}  // namespace

int repro_command(const Arguments& arguments) {
  Arguments paths;
  Arguments ptxas_arguments;
  std::string program;
  std::optional<image::Arch> gpu;
  Reproduction reproduction{
      .limits = {.time = std::chrono::minutes(5), .jobs = std::min<size_t>(usable_cores(), 8)}};
  repro::Limits& limits = reproduction.limits;
  Outputs outputs(STDOUT_FILENO);
  Flags flags("jitprobe repro [OPTIONS] -o DIR PATH|TRACE [-- PTXAS-ARGUMENTS...]",
              "Ranks kernels by the time and memory that ptxas takes for them, and writes a folder "
              "for a bug report.");
  flags.operands(paths);
  flags.option("-o,--output", "DIR", "The folder to write, new or empty", reproduction.folder);
  flags.option("--gpu", "GPU",
               "Compile for this; by default the trace's, this machine's or the PTX's own",
               [&](const std::string& text) { gpu = image::parse_gpu(text); });
  flags.option("--timeout", "DURATION", "For all compiles together; by default 5m",
               [&](const std::string& text) { limits.time = parse_duration(text); });
  flags.option("--memory", "SIZE", "For each compile; by default its share of what is free",
               [&](const std::string& text) { limits.memory = parse_size(text); });
  flags.option("-j,--jobs", "N", "Compiles at a time; by default one for each core, up to 8",
               [&](const std::string& text) { limits.jobs = parse_count(text, 512); });
  flags.option("--ptxas", "PROGRAM", "By default the one on the path or in the toolkit", program);
  outputs.add_flags(flags);
  if (!flags.parse_with_rest(arguments, ptxas_arguments)) return exit_code::success;
  if (paths.size() != 1) throw Error("repro needs one binary, PTX file or trace");
  check_is_new(reproduction.folder);
  outputs.open(paths);
  if (limits.memory == 0) limits.memory = usable_memory() / 10 * 8 / limits.jobs;

  const repro::Ptxas ptxas(program, ptxas_arguments);
  reproduction.versions = {
      {"ptxas", ptxas.version()}, {"system", describe_system()}, {"jitprobe", JITPROBE_VERSION}};
  repro::extract_ptx(paths.front(), ptxas.chosen_arch() ? ptxas.chosen_arch() : gpu, reproduction);
  reproduction.compiles = ptxas.plan(reproduction.files);
  const int signal = [&] {
    launch::Signals signals;
    ProgressBar bar(outputs.is_quiet());
    const size_t total = reproduction.compiles.size();
    const int interruption = repro::rank_compiles(reproduction, signals, [&](size_t done) {
      bar.show(static_cast<double>(done) / static_cast<double>(total),
               format("{} of {}", done, counted(total, "compile")));
    });
    write_bug_report(reproduction);
    return interruption;
  }();
  outputs.write({.document = report::to_document(reproduction),
                 .json = [&] { return report::to_json(reproduction); }});
  if (signal != 0) launch::die_by_signal(signal);
  return exit_code::success;
}

}  // namespace jitprobe::cli
