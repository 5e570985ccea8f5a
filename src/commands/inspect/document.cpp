#include "commands/inspect/blind_spots.h"
#include "commands/inspect/report.h"
#include "cuda/arch/gpu_table.h"
#include "cuda/arch/names.h"
#include "cuda/image/names.h"
#include "findings/advice/rebuild.h"
#include "findings/catalogue.h"
#include "support/paths.h"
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
  if (inspection.files_read == 0) return "No binary was read.";
  if (inspection.files.empty()) return format("No device code in {}.", read);
  std::string text = format("Device code in {} of {}: ", inspection.files.size(), read);
  if (failing + compiling == 0) return text + "all of it runs natively.";
  return text + format("{} would fail on some GPU, and {} would need JIT.", failing, compiling);
}

std::string describe_reading(const Inspection& inspection) {
  const std::string paths = listed_briefly(inspection.paths, 4);
  if (inspection.files_read == 0)
    return format("It looked for programs, libraries, objects, wheels and PTX in {}.", paths);
  return format("It read {}{}.", paths,
                inspection.with_libraries ? ", and any shared libraries that are needed" : "");
}

std::string assumptions(const Fleet& fleet) {
  std::string text;
  if (fleet.driver)
    text += format("The driver compiles PTX up to {}. ", cuda::to_string(fleet.driver->ptx));
  for (const std::string_view variable :
       {fleet.settings.force_jit, fleet.settings.disable_jit, fleet.settings.force_tile_jit,
        fleet.settings.disable_tile_jit}) {
    if (!variable.empty()) text += format("{} is on here, and is taken into account. ", variable);
  }
  return text;
}

struct Footnotes {
  bool has_star = false;
  bool has_plus = false;
};

Cell verdict_cell(const InspectedFile& file, const image::Prediction& prediction,
                  Footnotes& footnotes) {
  // With more columns than this there is no room for the reason, which the findings give too.
  constexpr size_t most_with_reason = 4;
  const Verdict verdict = prediction.verdict();
  const bool fails = image::fails_to_load(verdict) || file.needs_newer_driver;
  if (file.predictions.size() > most_with_reason && (fails || verdict == Verdict::jit))
    return warning_cell(fails ? "FAILS" : "JIT");
  if (image::fails_to_load(verdict)) return warning_cell(format("FAILS: {}", verdict_id(verdict)));
  if (file.needs_newer_driver) return warning_cell("FAILS: driver-too-old");
  if (verdict == Verdict::jit)
    return warning_cell("JIT " + human_size(prediction.affected.at(verdict).ptx_bytes));
  if (prediction.native == 0) return "-";
  const bool has_others = prediction.for_other_gpus != 0;
  const bool is_finalised = file.finalising_gpus.contains(prediction.gpu);
  footnotes.has_star |= has_others;
  footnotes.has_plus |= is_finalised;
  return format("native{}{}", has_others ? "*" : "", is_finalised ? "+" : "");
}

std::string ptx_cell(const InspectedFile& file) {
  if (file.is_vendor_library) return "";
  if (file.shipped.debug_cubins != 0) return "in debug data";
  if (file.shipped.entries == 0)
    return file.count(image::CodeKind::tile_ir) != 0 ? "as Tile IR" : "none";
  return file.without_ptx == 0 ? "shipped" : "partly shipped";
}

Section verdict_section(const Inspection& inspection) {
  std::map<std::string_view, int> uses_of_name;
  for (const InspectedFile& file : inspection.files) ++uses_of_name[base_name(file.path)];
  Table table{"file"};
  table.most_shown = 12;
  for (const cuda::Arch gpu : inspection.fleet.gpus) {
    const cuda::KnownGpu* known = cuda::find_known_gpu(gpu);
    table.columns.emplace_back(cuda::sm_name(gpu)).subheadings =
        split(known == nullptr ? "" : known->best_known, ',');
  }
  table.columns.emplace_back("own PTX");
  Footnotes footnotes;
  for (const InspectedFile& file : inspection.files) {
    const std::string_view name =
        uses_of_name[base_name(file.path)] == 1 ? base_name(file.path) : file.path;
    Row& row =
        table.rows.emplace_back(1, format("{}{}", name, file.is_allowed ? " (allowed)" : ""));
    for (const image::Prediction& prediction : file.predictions)
      row.push_back(verdict_cell(file, prediction, footnotes));
    row.emplace_back(ptx_cell(file));
  }
  // Where not all rows are shown, those in trouble must be.
  if (table.rows.size() > table.most_shown) {
    std::stable_partition(table.rows.begin(), table.rows.end(), [](const Row& row) {
      return std::ranges::any_of(row, &Cell::is_warning);
    });
  }
  return {
      "Files and GPUs",
      {table,
       Paragraph{footnotes.has_star ? "* It also holds modules that are meant for other GPUs." : "",
                 Paragraph::Tone::quiet, "  "},
       Paragraph{footnotes.has_plus
                     ? "+ At each start, the driver adapts another GPU's machine code."
                     : "",
                 Paragraph::Tone::quiet, "  "}},
      Section::Role::summary};
}

Paragraph describe_sizes(const Inspection& inspection) {
  std::map<image::Entry, uint64_t> totals;
  for (const InspectedFile& file : inspection.files) {
    for (const auto& [entry, bytes] : file.bytes) totals[entry] += bytes;
  }
  const auto describe = [](const auto& total) {
    return format("{} {}", image::entry_name(total.first), human_size(total.second));
  };
  return {.text = join(transformed(totals, describe), ", "), .lead = "Size as stored: "};
}

Paragraph describe_unused(const Inspection& inspection) {
  std::set<image::Entry> unused;
  for (const InspectedFile& file : inspection.files) {
    for (const auto& [entry, bytes] : file.bytes) unused.insert(entry);
  }
  for (const InspectedFile& file : inspection.files)
    std::erase_if(unused, [&](const image::Entry& entry) { return file.used.contains(entry); });
  if (unused.empty()) return {};
  return {format("None of the listed GPUs would use the code for {}.",
                 listed(transformed(unused, image::entry_name)))};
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
    const std::vector<std::string> gpus = cuda::sm_names(listed.picked_for);
    table.rows.push_back({std::to_string(listed.container), listed.place, name,
                          inspect::name_of(listed.packing), join(gpus, " "),
                          std::to_string(listed.stored_bytes),
                          std::to_string(listed.unpacked_bytes)});
  }
  return {"Entries", {Paragraph{file.path}, table}};
}

Commands flag_lines(const BuildFlags& flags) {
  return {{flags.nvcc, "-DCMAKE_CUDA_ARCHITECTURES=" + shell_word(flags.cmake), flags.visual_studio,
           "TORCH_CUDA_ARCH_LIST=" + shell_word(flags.torch)},
          {"nvcc", "CMake", "Visual Studio", "PyTorch"}};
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

Section next_after_inspection(const Inspection& inspection, const Findings& findings) {
  if (inspection.paths.empty()) return {};
  if (inspection.files.empty() && findings.empty())
    return next_section("read what it looked for", "jitprobe explain device-code");
  if (findings.empty() && !blind_spots(inspection, {FindingId::jit}).empty())
    return next_section("let it read what the notes name, or a gate would fail. For more",
                        "jitprobe explain incomplete");
  std::vector<std::string> words{"jitprobe", "inspect"};
  words.insert(words.end(), inspection.options.begin(), inspection.options.end());
  std::vector<std::string> ids{"jit", "no-image"};
  for (const Finding& finding : findings) {
    if (std::ranges::count(ids, name_of(finding.id)) == 0) ids.emplace_back(name_of(finding.id));
  }
  words.insert(words.end(), {"--fail-on", join(ids, ",")});
  for (const std::string& path : inspection.paths) words.push_back(as_operand(path));
  if (shell_command(words).size() > longest_next_command) {
    return findings.empty()
               ? next_section("add --fail-on jit,no-image to keep it so in CI. For more",
                              "jitprobe explain gate")
               : next_section("apply the first fix and inspect again. For more on the cause",
                              format("jitprobe explain {}", name_of(findings.front().id)));
  }
  return next_section(findings.empty() ? "keep it so, with this check in CI"
                                       : "apply the fix, and check that this exits with 0",
                      shell_command(words));
}

}  // namespace

Document to_document(const Inspection& inspection, const InspectionDetail& detail) {
  Findings findings = inspection.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.kind == Finding::Kind::mistake && !detail.wanted_ids.contains(finding.id);
  });
  const bool has_paths = !inspection.paths.empty();
  Document document{
      {"",
       {headline(has_paths ? summarise(inspection) : ""),
        Paragraph{has_paths ? describe_reading(inspection) : ""},
        Paragraph{has_paths ? assumptions(inspection.fleet) : ""}},
       Section::Role::summary},
      verdict_section(inspection),
      findings_section(findings),
      {"Size",
       {describe_sizes(inspection), describe_unused(inspection), describe_pruning(inspection)}}};
  for (const InspectedFile& file : inspection.files) {
    if (detail.entries) document.push_back(entries_section(file));
  }
  std::vector<std::string> notes = inspection.notes;
  // A finding has the flags that it needs, and both would not fit on a screen.
  const bool leads_with_flags = detail.flags && (findings.empty() || inspection.minimal);
  if (!leads_with_flags) std::erase(notes, inspection.note_on_flags);
  if (detail.flags) document.push_back(flags_section(inspection));
  if (detail.flags && !leads_with_flags) {
    document.back().role = Section::Role::detail;
    document.back().blocks.emplace_back(Paragraph{inspection.note_on_flags});
  }
  document.push_back(notes_section(notes));
  document.push_back(next_after_inspection(inspection, findings));
  return document;
}

}  // namespace jitprobe::commands::inspect
