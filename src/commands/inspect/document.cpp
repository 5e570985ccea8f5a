#include "commands/inspect/report.h"
#include "cuda/arch/names.h"
#include "cuda/image/names.h"
#include "findings/advice/rebuild.h"
#include "support/text.h"

namespace jitprobe::commands::inspect {
namespace {

using namespace render;
using namespace analysis;
using image::Verdict;

std::string summarise(const Inspection& inspection) {
  const auto count_files = [&](auto is_bad) {
    return static_cast<uint64_t>(
        std::ranges::count_if(inspection.files, [&](const InspectedFile& file) {
          return file.needs_newer_driver
                     ? is_bad(Verdict::no_image)
                     : std::ranges::any_of(file.predictions, is_bad, &image::Prediction::verdict);
        }));
  };
  const uint64_t failing = count_files(image::fails_to_load);
  const uint64_t compiling = count_files([](Verdict verdict) { return verdict == Verdict::jit; });
  const std::string read = counted(inspection.files_read, "binary", "binaries");
  if (inspection.files.empty()) return format("No device code in {}.", read);
  std::string text = format("Device code in {} of {}: ", inspection.files.size(), read);
  if (failing + compiling == 0) return text + "all of it runs natively.";
  return text + format("{} would fail on some GPU, and {} would need JIT.", failing, compiling);
}

std::string assumptions(const Fleet& fleet) {
  std::string text;
  if (fleet.driver)
    text += format("The driver compiles PTX up to {}. ", cuda::to_string(fleet.driver->ptx));
  for (const std::string& variable : {fleet.force_jit, fleet.disable_jit}) {
    if (!variable.empty()) text += format("{} is on here, and is taken into account. ", variable);
  }
  return text;
}

Cell verdict_cell(const InspectedFile& file, const image::Prediction& prediction, bool& has_star) {
  const Verdict verdict = prediction.verdict();
  if (image::fails_to_load(verdict)) return warning_cell(format("FAILS: {}", verdict_id(verdict)));
  if (file.needs_newer_driver) return warning_cell("FAILS: driver-too-old");
  if (verdict == Verdict::jit)
    return warning_cell("JIT " + human_size(prediction.affected.at(verdict).ptx_bytes));
  if (prediction.native == 0) return "-";
  has_star |= prediction.for_other_gpus != 0;
  return prediction.for_other_gpus == 0 ? "native" : "native*";
}

std::string ptx_cell(const InspectedFile& file) {
  if (file.is_vendor_library) return "";
  if (file.shipped.debug_cubins != 0) return "in debug data";
  if (file.shipped.entries == 0) return "none";
  return file.without_ptx == 0 ? "shipped" : "partly shipped";
}

Section verdict_section(const Inspection& inspection) {
  std::map<std::string_view, int> uses_of_name;
  for (const InspectedFile& file : inspection.files) ++uses_of_name[base_name(file.path)];
  Table table{"file"};
  for (const cuda::Arch gpu : inspection.fleet.gpus) table.columns.emplace_back(cuda::sm_name(gpu));
  table.columns.emplace_back("own PTX");
  bool has_star = false;
  for (const InspectedFile& file : inspection.files) {
    const std::string_view name =
        uses_of_name[base_name(file.path)] == 1 ? base_name(file.path) : file.path;
    Row& row =
        table.rows.emplace_back(1, format("{}{}", name, file.is_allowed ? " (allowed)" : ""));
    for (const image::Prediction& prediction : file.predictions)
      row.push_back(verdict_cell(file, prediction, has_star));
    row.emplace_back(ptx_cell(file));
  }
  return {
      "Files and GPUs",
      {table, Paragraph{has_star ? "* It also holds containers that are meant for other GPUs." : "",
                        Paragraph::Tone::quiet, "  "}}};
}

Paragraph describe_sizes(const Inspection& inspection) {
  std::map<image::Entry, uint64_t> totals;
  for (const InspectedFile& file : inspection.files) {
    for (const auto& [entry, bytes] : file.bytes) totals[entry] += bytes;
  }
  std::vector<std::string> parts;
  parts.reserve(totals.size());
  for (const auto& [entry, bytes] : totals)
    parts.push_back(format("{} {}", image::entry_name(entry), human_size(bytes)));
  return {.text = join(parts, ", "), .lead = "Size: "};
}

Paragraph describe_pruning(const Inspection& inspection) {
  uint64_t bytes = 0;
  for (const InspectedFile& file : inspection.files) {
    const auto runs = [](const image::Prediction& each) {
      return each.verdict() != Verdict::no_image || each.native != 0;
    };
    if (!is_from_nvidia(file.path) && !file.is_vendor_library &&
        std::ranges::any_of(file.predictions, runs))
      bytes += file.prunable_bytes;
  }
  // Less than this is lost in the pages that a linked file is cut by.
  constexpr uint64_t worth_saying = 16384;
  if (bytes < worth_saying) return {};
  return {format("These GPUs never use {} of that, which jitprobe bake --prune would remove.",
                 human_size(bytes))};
}

Section entries_section(const InspectedFile& file) {
  Table table{"container",
              "section",
              "entry",
              "packing",
              "picked for",
              number_column("bytes"),
              number_column("unpacked")};
  for (const ListedEntry& listed : file.entries) {
    std::string name;
    image::append_entry(name, listed.entry);
    std::vector<std::string> gpus(listed.picked_for.size());
    std::ranges::transform(listed.picked_for, gpus.begin(), cuda::sm_name);
    table.rows.push_back({std::to_string(listed.container), listed.place, name,
                          inspect::name_of(listed.packing), join(gpus, " "),
                          std::to_string(listed.stored_bytes),
                          std::to_string(listed.unpacked_bytes)});
  }
  return {"Entries", {Paragraph{file.path}, table}};
}

Commands flag_lines(const BuildFlags& flags) {
  return {{"nvcc           " + flags.nvcc,
           "CMake          -DCMAKE_CUDA_ARCHITECTURES=" + shell_word(flags.cmake),
           "Visual Studio  " + flags.visual_studio,
           "PyTorch        TORCH_CUDA_ARCH_LIST=" + shell_word(flags.torch)}};
}

Section flags_section(const Inspection& inspection) {
  return {"Build flags",
          {Paragraph{"Machine code for these GPUs, and PTX for later ones:"},
           flag_lines(inspection.flags), Paragraph{"The same without PTX:"},
           flag_lines(inspection.flags_without_ptx),
           Paragraph{inspection.toolkits ? format("They need {}.", *inspection.toolkits)
                                         : "No one toolkit builds for all of these GPUs: build for "
                                           "the older ones with an older toolkit."},
           Paragraph{inspection.minimal
                         ? "This smallest set changes __CUDA_ARCH__: a GPU runs the code that was "
                           "built for the oldest of its generation, without its newer features."
                         : ""}}};
}

}  // namespace

Document to_document(const Inspection& inspection, const InspectionDetail& detail) {
  Findings findings = inspection.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == Finding::Kind::mistake && !detail.wanted_ids.contains(finding.id);
  });
  Document document{verdict_section(inspection),
                    findings_section(findings),
                    {"Size", {describe_sizes(inspection), describe_pruning(inspection)}}};
  if (inspection.files_read != 0)
    document.insert(document.begin(),
                    {"",
                     {headline(summarise(inspection)), Paragraph{assumptions(inspection.fleet)}},
                     Section::Role::summary});
  for (const InspectedFile& file : inspection.files) {
    if (detail.entries) document.push_back(entries_section(file));
  }
  if (detail.flags) document.push_back(flags_section(inspection));
  document.push_back(notes_section(inspection.notes));
  return document;
}

}  // namespace jitprobe::commands::inspect
