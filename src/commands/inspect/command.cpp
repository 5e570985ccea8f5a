#include "commands/common/command.h"

#include "commands/common/flags.h"
#include "commands/common/gate.h"
#include "commands/common/outputs.h"
#include "commands/inspect/blind_spots.h"
#include "commands/inspect/extraction.h"
#include "commands/inspect/report.h"
#include "cuda/arch/gpus.h"
#include "cuda/arch/names.h"
#include "cuda/binaries/links/predicted_faults.h"
#include "cuda/driver/machine.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/driver_settings.h"
#include "findings/catalogue.h"
#include "findings/libraries/library_finding.h"
#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "os/environment.h"
#include "os/files.h"
#include "record/collect/failures/fault_record.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::commands::inspect {
namespace {

struct Request {
  Arguments paths;
  std::set<cuda::Arch> gpus;
  std::optional<cuda::Release> driver;
  std::string driver_text;
  std::vector<std::string> allowed;
  std::string extract_to;
  bool entries = false;
  bool minimal = false;
  bool without_libraries = false;
};

void add_flags(Flags& flags, Request& request) {
  flags.operands(request.paths);
  flags.option("--gpu", "GPU,...",
               "sm_86, 8.6, H100 or 'RTX 4090'; by default this machine's, else all current ones",
               [&](const std::string& list) { request.gpus.merge(cuda::parse_gpu_list(list)); });
  flags.option("--driver", "VERSION", "The driver, such as 535.104, or its CUDA version",
               [&](const std::string& text) {
                 request.driver = cuda::parse_driver(text);
                 request.driver_text = text;
               });
  flags.option("--allow", "GLOB", "Report no finding for files whose path or name matches",
               [&](const std::string& glob) { request.allowed.push_back(glob); });
  flags.flag("--entries", "List every entry, and mark those that the driver picks",
             request.entries);
  flags.option("--extract", "DIR", "Write every entry to this folder, unpacked",
               request.extract_to);
  flags.flag("--minimal", "Print the smallest set of build flags", request.minimal);
  flags.flag("--no-libraries", "Leave out the libraries that the files need",
             request.without_libraries);
}

Fleet choose_fleet(const Request& request) {
  std::set<cuda::Arch> gpus = request.gpus;
  Fleet fleet{.driver = request.driver};
  if (gpus.empty()) {
    const driver::Machine machine = driver::query_machine();
    gpus = machine.architectures();
    if (!fleet.driver && !gpus.empty())
      fleet.driver = cuda::release_of_cuda_version(machine.cuda_version);
  }
  fleet.gpus = gpus.empty() ? cuda::current_gpus() : std::vector(gpus.begin(), gpus.end());
  fleet.settings = read_driver_settings(os::Environment::inherited().views());
  return fleet;
}

bool is_allowed(const Request& request, const binaries::Binary& binary) {
  const std::array names{binary.path, std::string(base_name(binary.path)), binary.soname};
  return std::ranges::any_of(request.allowed, [&](const std::string& glob) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return !name.empty() && os::matches_pattern(glob, name);
    });
  });
}

void add_unread(const binaries::Walk& walk, const Request& request, Inspection& inspection) {
  const auto add = [&](const std::string& name, bool counts, Gap gap) {
    if (counts && !is_allowed(request, {name})) {
      inspection.gaps.push_back(std::move(gap));
    } else {
      inspection.notes.push_back(std::move(gap.description));
    }
  };
  for (const auto& [path, name] : walk.missing_libraries) {
    // A build machine has no driver, and the driver holds none of the program's code.
    const bool is_driver = image::is_driver_library(name);
    const bool is_runtime = name.starts_with("libcudart.so") || name.starts_with("cudart64_");
    add(name, !is_driver,
        {format("{} needs {}, which was not found and so not inspected.", base_name(path), name),
         !is_runtime, !image::is_vendor_library(name)});
  }
  for (const auto& [path, reason] : walk.skipped)
    add(path, true, {format("{} was skipped: {}.", path, reason)});
}

void add_link_faults(const Request& request, Inspection& inspection) {
  std::set<std::string> titles;
  for (const std::string& path : request.paths) {
    for (const binaries::LinkFault& fault : binaries::predict_link_faults(path)) {
      if (is_allowed(request, {fault.library}) || is_allowed(request, {fault.needed_by})) continue;
      trace::TextPool pool;
      trace::LibraryFault record = collect::as_record(fault, pool);
      record.root = fault.needed_by;
      analysis::Finding finding = analysis::library_finding(record);
      finding.observed = false;
      if (titles.insert(finding.title).second) inspection.findings.push_back(std::move(finding));
    }
  }
}

Inspection inspect(const Request& request, bool searches_data) {
  Inspection inspection{.paths = request.paths,
                        .with_libraries = !request.without_libraries,
                        .fleet = choose_fleet(request),
                        .minimal = request.minimal};
  const std::vector<std::string> gpus = cuda::sm_names(request.gpus);
  if (!gpus.empty()) inspection.options = {"--gpu", join(gpus, ",")};
  if (!request.driver_text.empty())
    inspection.options.insert(inspection.options.end(), {"--driver", request.driver_text});
  if (request.without_libraries) inspection.options.emplace_back("--no-libraries");
  for (const std::string& glob : request.allowed)
    inspection.options.insert(inspection.options.end(), {"--allow", glob});
  std::optional<Extraction> extraction;
  if (!request.extract_to.empty()) extraction.emplace(request.extract_to);
  std::vector<std::string> extracted;
  const auto visit = [&](const binaries::Binary& binary) {
    auto file = inspect_file(binary, inspection.fleet, request.entries || extraction);
    if (!file) return;
    file->is_allowed = is_allowed(request, binary);
    auto& entries = inspection.files.emplace_back(std::move(*file)).entries;
    const auto paths = extraction ? extraction->write(binary) : std::vector<std::string>();
    for (size_t i = 0; i < paths.size(); ++i)
      extracted.push_back(entries[i].extracted_to = paths[i]);
  };
  const binaries::Walk walk = binaries::walk_binaries(request.paths,
                                                      {.with_libraries = !request.without_libraries,
                                                       .is_audit = true,
                                                       .searches_data = searches_data},
                                                      visit);

  inspection.files_read = walk.files_read;
  inspection.errors = walk.errors;
  add_unread(walk, request, inspection);
  // Windows cannot tell what a Linux loader would find.
  if (!on_windows && !request.without_libraries) add_link_faults(request, inspection);
  std::ranges::copy_if(walk.with_ptx, std::back_inserter(inspection.with_ptx),
                       [&](const binaries::Binary& file) { return !is_allowed(request, file); });
  if (extraction) {
    const auto obfuscated = static_cast<uint64_t>(std::ranges::count(extracted, ""));
    inspection.notes.push_back(
        format("Wrote {} to {}{}.", counted(extracted.size() - obfuscated, "entry", "entries"),
               request.extract_to,
               obfuscated == 0
                   ? ""
                   : format("; {} obfuscated, and left out", counted(obfuscated, "is", "are"))));
  }
  conclude(inspection);
  return inspection;
}

struct Options {
  explicit Options(Flags& flags) {
    add_flags(flags, request);
    gate.add_fail_on(flags, analysis::ids_of_inspect());
    outputs.add_flags(flags);
  }

  int execute() {
    if (request.paths.empty() && (request.gpus.empty() || gate.is_set()))
      throw Error("inspect needs a file or folder");
    outputs.open(request.paths);

    const Inspection inspection =
        inspect(request, gate.ids().contains(analysis::FindingId::ptx_shipped));
    const InspectionDetail detail{request.entries, !request.gpus.empty() || request.minimal,
                                  gate.ids()};
    outputs.write(
        {.document = to_document(inspection, detail), .json = [&] { return to_json(inspection); }});
    for (const auto& [path, message] : inspection.errors) tell(format("{}: {}", path, message));
    const bool tripped = gate.trips(inspection.findings);
    if (!inspection.errors.empty()) return exit_code::bad_input;
    if (tripped) return exit_code::gate_tripped;
    const std::vector<std::string> unseen = blind_spots(inspection, gate.ids());
    for (const std::string& reason : unseen) tell("the gate fails, since " + reason);
    return unseen.empty() ? exit_code::success : exit_code::gate_tripped;
  }

  Request request;
  Outputs outputs{os::standard_output};
  Gate gate;
};

}  // namespace

extern const Command definition{
    .name = "inspect",
    .summary = "Predict JIT and load failures from binaries, for any GPU",
    .usage = "jitprobe inspect [OPTIONS] PATH...",
    .description =
        "Predicts whether programs, libraries, archives or folders run natively, JIT or fail "
        "on a GPU.\n"
        "Needs no GPU and runs nothing. With --gpu and no path, it prints build flags.",
    .define = define_with<Options>};

}  // namespace jitprobe::commands::inspect
