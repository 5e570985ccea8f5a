#include "commands/common/command.h"

#include <set>

#include "commands/bake/compile.h"
#include "commands/bake/links.h"
#include "commands/bake/plan/plan.h"
#include "commands/bake/report.h"
#include "commands/bake/staging.h"
#include "commands/common/outputs.h"
#include "cuda/arch/gpus.h"
#include "cuda/driver/machine.h"
#include "os/machine.h"
#include "record/collect/saved_trace.h"
#include "record/collect/used_ptx.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::bake {
namespace {

// Machine code that only saves finalising is worth neither a refusal nor a newer driver.
std::optional<Toolkit> find_toolkit(Steps& steps, const Request& request, Inputs& inputs) {
  if (steps.empty()) return std::nullopt;
  const auto is_optional = [](const Step& step) {
    return step.purpose == Step::Purpose::avoids_finalising;
  };
  try {
    Toolkit toolkit = choose_toolkit(steps, request);
    if (!request.driver && std::ranges::all_of(steps, is_optional) && raises_driver(toolkit, steps))
      throw Error("bake needs --driver, since this ptxas's code needs a newer one than the file");
    return toolkit;
  } catch (const Error& error) {
    if (steps.remove_if(is_optional) == 0) throw;
    inputs.notes.push_back(
        format("The driver still finalises another GPU's machine code at each start. To avoid "
               "that, {}.",
               error.what()));
  }
  return find_toolkit(steps, request, inputs);
}

image::PtxUse parse_ptx_use(const std::string& text) {
  if (text != "load" && text != "link") throw Error(format("'{}' is neither load nor link", text));
  return text == "link" ? image::PtxUse::link : image::PtxUse::load;
}

BakeResult bake(const Request& request, Outputs& outputs) {
  const Nanos start = os::now();
  os::Signals signals;
  Inputs inputs;
  list_inputs(request, signals, inputs);
  check_links_that_leave(request, inputs);
  outputs.check_inputs_are_safe();
  Steps steps;
  for (const Input& input : inputs.inputs) {
    for (const InputFile& file : input.files) {
      const size_t known = steps.size();
      for (const Binary& binary : file.binaries) plan_steps(binary, request, steps, inputs);
      if (request.in_place && steps.size() != known) check_can_be_replaced(file);
    }
  }
  BakeResult result{.gpus = request.gpus, .toolkit = find_toolkit(steps, request, inputs)};
  if (result.toolkit) {
    result.raises_driver = raises_driver(*result.toolkit, steps);
    ProgressBar bar(outputs.is_quiet());
    compile_steps(steps, *result.toolkit, request, signals, bar);
  }
  result.files = write_outputs(inputs, steps, request, signals);
  if (result.files.empty() && inputs.left.empty())
    inputs.notes.emplace_back("No device code was found that could be baked.");
  if (std::string advice = suggest_split(steps, request); !advice.empty())
    inputs.notes.push_back(std::move(advice));
  std::ranges::move(cuda::describe_unusual_gpus(request.gpus), std::back_inserter(inputs.notes));
  result.left = std::move(inputs.left);
  result.notes = std::move(inputs.notes);
  for (const Step& step : steps) result.compile_time += step.time;
  result.time = os::now() - start;
  return result;
}

struct Options {
  explicit Options(Flags& flags) {
    flags.operands(request.paths);
    flags.option("--gpu", "GPU,...",
                 "sm_86, 8.6, H100 or 'RTX 4090'; by default the trace's or this machine's",
                 [&](const std::string& list) { gpus.merge(cuda::parse_gpu_list(list)); });
    flags.option("-o,--output", "PATH", "The copy to write; a folder for several inputs",
                 request.output);
    flags.flag("--in-place", "Replace the inputs, and keep a backup beside each", request.in_place);
    flags.option("--from", "TRACE", "Bake the files that this run had to compile", trace_path);
    flags.flag("--drop-ptx", "Remove all PTX and LTO IR", request.drops_ptx);
    flags.flag("--prune", "Keep only what these GPUs would use", request.prunes);
    flags.flag("--split", "Spread a huge module across cores; this may change the bytes",
               request.splits);
    flags.option("--ptx-for", "USE", "load or link: what the program does with a .ptx file",
                 [&](const std::string& text) { request.ptx_use = parse_ptx_use(text); });
    flags.suggest_values({"load", "link"});
    flags.option("--driver", "VERSION", "The oldest driver that must run the result, such as 535",
                 [&](const std::string& text) { request.driver = cuda::parse_driver(text); });
    flags.option("--ptxas", "PROGRAM",
                 "By default one from a toolkit, a conda environment or a wheel", request.ptxas);
    flags.option("-j,--jobs", "N", "Compiles at a time; by default one for each core",
                 [&](const std::string& text) { request.limits.jobs = parse_count(text, 512); });
    flags.option("--memory", "SIZE", "Plan for this much; by default 80% of what is free",
                 [&](const std::string& text) { request.limits.memory = parse_size(text); });
    flags.option("--timeout", "DURATION", "For each module; by default 1h",
                 [&](const std::string& text) { request.limits.time = parse_duration(text); });
    outputs.add_flags(flags);
  }

  // Returns what the run compiled that cannot be baked.
  std::vector<binaries::FileProblem> take_trace() {
    const trace::Trace trace = collect::open_trace_of_this_machine(trace_path);
    std::set<cuda::Arch> recorded;
    for (const trace::Device* device : trace.all<trace::Device>())
      recorded.insert({device->capability});
    if (gpus.empty()) gpus = recorded;
    std::set<std::string> paths;
    std::map<std::string, std::string> problems;
    for (const cuda::Arch gpu : recorded.empty() ? gpus : recorded) {
      const auto take = [&](const binaries::Binary& binary, const std::vector<size_t>& /*used*/) {
        check_can_be_baked(binary.path, image::Bytes(os::MappedFile(binary.path).content()),
                           !request.in_place);
        paths.insert(binary.path);
      };
      for (const auto& [path, message] : collect::walk_used_ptx(trace, {gpu}, take))
        problems[path] = message;
    }
    request.paths.assign(paths.begin(), paths.end());
    request.is_output_a_folder = true;
    return transformed(problems, [](auto& each) {
      return binaries::FileProblem{each.first, each.second};
    });
  }

  int execute() {
    if (request.paths.empty() == trace_path.empty())
      throw Error("bake needs either files or --from TRACE");
    if (request.output.empty() != request.in_place)
      throw Error("bake needs either -o PATH or --in-place");
    const auto left_by_trace =
        trace_path.empty() ? std::vector<binaries::FileProblem>() : take_trace();
    if (gpus.empty()) gpus = driver::query_machine().architectures();
    if (gpus.empty()) throw Error("this machine has no GPU to bake for; name one with --gpu");
    request.gpus.assign(gpus.begin(), gpus.end());
    Arguments protected_paths = request.paths;
    protected_paths.insert(protected_paths.end(), {trace_path, request.output});
    outputs.open(protected_paths);
    try {
      BakeResult result = bake(request, outputs);
      result.left.insert(result.left.begin(), left_by_trace.begin(), left_by_trace.end());
      outputs.write({.document = to_document(result), .json = [&] { return to_json(result); }});
      for (const auto& [path, message] : outputs.is_quiet() ? result.left : decltype(result.left)())
        tell(format("{}: {}", path, message));
      if (!result.left.empty()) throw Error("not all of it could be baked");
    } catch (const Interruption& interruption) {
      outputs.close();
      os::die_by_signal(interruption.signal);
    }
    return exit_code::success;
  }

  Request request{
      .limits = {os::usable_cores(), os::usable_memory() / 10 * 8, std::chrono::hours(1)}};
  std::set<cuda::Arch> gpus;
  std::string trace_path;
  Outputs outputs{os::standard_output};
};

}  // namespace

extern const Command definition{
    .name = "bake",
    .summary = "Give a finished binary the machine code that it lacks, or remove its PTX",
    .usage = "jitprobe bake [OPTIONS] PATH... --gpu GPU,... -o PATH",
    .description =
        "Compiles a file's own PTX for these GPUs, and writes a copy that starts without JIT.\n"
        "Takes programs, libraries, objects, .fatbin and .ptx files, wheels and folders. Needs no "
        "GPU.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::bake
