#include "commands/common/command.h"

#include "commands/common/flags.h"
#include "commands/common/outputs.h"
#include "commands/repro/cuda_source.h"
#include "commands/repro/ptx_files.h"
#include "commands/repro/ptxas.h"
#include "commands/repro/ranking.h"
#include "commands/repro/report.h"
#include "cuda/arch/gpus.h"
#include "jitprobe/contract.h"
#include "os/file_status.h"
#include "os/files.h"
#include "os/inputs.h"
#include "os/machine.h"
#include "render/markdown.h"
#include "support/error.h"
#include "support/paths.h"
#include "support/text.h"

namespace jitprobe::commands::repro {
namespace {

void check_is_new(const std::string& folder) {
  if (folder.empty()) throw Error("repro needs -o DIR, the folder to write");
  if (os::status_of(folder.c_str()) && !(os::is_folder(folder) && os::list_folder(folder).empty()))
    throw Error(format("{} is there already; name a new or empty folder", folder));
}

void write_bug_report(const Reproduction& reproduction) {
  const std::string& folder = reproduction.folder;
  os::write_new_file(folder + "/repro.sh",
                     format("#!/usr/bin/env bash\ncd \"$(dirname \"$0\")\" || exit\nexec {}\n",
                            command_line(reproduction.culprit())),
                     0777);
  os::write_new_file(folder + "/README.md", render::to_markdown(bug_report(reproduction)));
  os::write_new_file(folder + "/report.json", to_json(reproduction));
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(paths);
    flags.option("-o,--output", "DIR", "The folder to write, new or empty", reproduction.folder);
    flags.option("--gpu", "GPU",
                 "Compile for this; by default the trace's, this machine's or the PTX's own",
                 [&](const std::string& text) { gpu = cuda::parse_gpu(text); });
    flags.option("--timeout", "DURATION", "For all compiles together; by default 5m",
                 [&](const std::string& text) { limits.time = parse_duration(text); });
    flags.option("--memory", "SIZE", "For each compile; by default its share of what is free",
                 [&](const std::string& text) { memory = parse_size(text); });
    flags.option("-j,--jobs", "N", "Compiles at a time; by default one for each core, up to 8",
                 [&](const std::string& text) { limits.jobs = parse_count(text, 512); });
    flags.option("--ptxas", "PROGRAM", "By default the one on the path or in the toolkit", program);
    flags.flag("--keep-all", "Leave all PTX in the folder, not only what the slowest needs",
               keeps_all);
    outputs.add_flags(flags);
    flags.words_after_dashes(arguments);
  }

  int execute() {
    if (paths.size() != 1) throw Error("repro needs one binary, source file, PTX file or trace");
    check_is_new(reproduction.folder);
    outputs.open(paths);
    limits.memory = memory.value_or(os::usable_memory() / 10 * 8 / limits.jobs);
    reproduction.limits = limits;

    const Input input = open_input(paths.front(), arguments);
    if (const auto& source = input.source) {
      os::note_input(is_absolute_path(source->source) || source->folder.empty()
                         ? source->source
                         : format("{}/{}", source->folder, source->source));
    }
    outputs.check_inputs_are_safe();
    Arguments ptxas_arguments = input.source ? ptxas_options_of(*input.source) : Arguments();
    if (!is_cuda_source(input.path))
      ptxas_arguments.insert(ptxas_arguments.end(), arguments.begin(), arguments.end());
    const Ptxas ptxas(program, ptxas_arguments);
    reproduction.versions = {{"ptxas", ptxas.version()},
                             {"system", os::describe_system()},
                             {"jitprobe", JITPROBE_VERSION}};
    extract_ptx(input, ptxas.chosen_arch() ? ptxas.chosen_arch() : gpu, reproduction);
    reproduction.compiles = ptxas.plan(reproduction.files);
    const int signal = [&] {
      os::Signals signals;
      ProgressBar bar(outputs.is_quiet());
      const int interruption = rank_compiles(reproduction, signals, bar);
      if (!keeps_all) remove_unrelated_code(reproduction);
      write_bug_report(reproduction);
      return interruption;
    }();
    outputs.write(
        {.document = to_document(reproduction), .json = [&] { return to_json(reproduction); }});
    if (signal != 0) os::die_by_signal(signal);
    return exit_code::success;
  }

  Arguments paths;
  Arguments arguments;
  bool keeps_all = false;
  std::string program;
  std::optional<cuda::Arch> gpu;
  std::optional<uint64_t> memory;
  Limits limits{.time = std::chrono::minutes(5), .jobs = std::min<size_t>(os::usable_cores(), 8)};
  Reproduction reproduction;
  Outputs outputs{os::standard_output};
};

}  // namespace

extern const Command definition{
    .name = "repro",
    .summary = "Find the kernel that is slow to compile, and write a bug report",
    .usage = "jitprobe repro [OPTIONS] -o DIR PATH|TRACE [-- COMPILER-ARGUMENTS...]",
    .description =
        "Ranks kernels by the time and memory that ptxas takes for them, and writes a folder "
        "for a bug report.\nThe words after -- go to nvcc for a .cu file, and otherwise to ptxas.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::repro
