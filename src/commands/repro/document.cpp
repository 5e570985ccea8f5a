#include <algorithm>

#include "commands/repro/report.h"
#include "support/text.h"

namespace jitprobe::commands::repro {
namespace {

using namespace render;
using Status = Compile::Status;

std::string subject_of(const Reproduction& reproduction, const Compile& compile) {
  const std::string& file = reproduction.files[compile.file].name;
  return compile.part.empty()
             ? "all of " + file
             : format("{}{} in {}", compile.is_function ? "the device function " : "",
                      demangled(compile.part), file);
}

std::string summarise(const Reproduction& reproduction) {
  const Compile& culprit = reproduction.culprit();
  const std::string subject = subject_of(reproduction, culprit);
  switch (culprit.status) {
    case Status::timed_out:
      return format("ptxas had not finished {} after {}.", subject, human_time(culprit.wall));
    case Status::out_of_memory:
      return format("ptxas needs more than {} for {}.", human_size(reproduction.limits.memory),
                    subject);
    case Status::done:
      return format("ptxas takes longest for {}: {} and {}.", subject, human_time(culprit.cpu),
                    human_size(culprit.peak_memory));
    default:
      return format("ptxas fails on {}: {}", subject, culprit.message);
  }
}

const char* describe_status(Status value) {
  switch (value) {
    case Status::not_run:
      return "not run";
    case Status::done:
      return "";
    case Status::failed:
      return "failed";
    case Status::timed_out:
      return "cut off";
    case Status::out_of_memory:
      return "out of memory";
  }
  return {};
}

Table ranking(const Reproduction& reproduction, size_t most_shown) {
  Table table{"compiled", "", number_column("CPU time"), number_column("peak memory")};
  for (const Compile& compile : reproduction.compiles) {
    if (table.rows.size() == most_shown || compile.status == Status::not_run) break;
    table.rows.push_back({subject_of(reproduction, compile), describe_status(compile.status),
                          human_time(compile.cpu), human_size(compile.peak_memory)});
  }
  return table;
}

std::vector<std::string> notes_on(const Reproduction& reproduction) {
  std::vector<std::string> notes = reproduction.notes;
  const auto count = [&](Status status) {
    return static_cast<uint64_t>(
        std::ranges::count(reproduction.compiles, status, &Compile::status));
  };
  if (count(Status::not_run) != 0)
    notes.push_back(format("{} not run within the time limit of {}.",
                           counted(count(Status::not_run), "compile was", "compiles were"),
                           human_time(reproduction.limits.time)));
  if (count(Status::failed) != 0)
    notes.push_back(format(
        "{} failed: {}", counted(count(Status::failed), "compile"),
        std::ranges::find(reproduction.compiles, Status::failed, &Compile::status)->message));
  notes.emplace_back(
      "The driver has a compiler of its own, whose version and times may differ from those of "
      "ptxas.");
  return notes;
}

}  // namespace

Document to_document(const Reproduction& reproduction) {
  constexpr size_t most_shown = 10;
  Table versions{"part", "version"};
  for (const auto& [name, version] : reproduction.versions)
    versions.rows.push_back({name, version});
  Table files{"PTX", "from", number_column("size")};
  for (const PtxFile& file : reproduction.files)
    files.rows.push_back({file.name, file.origin, human_size(file.bytes)});
  return {{"", {headline(summarise(reproduction))}, Section::Role::summary},
          {"The slowest compiles",
           {ranking(reproduction, most_shown),
            Paragraph{reproduction.compiles.size() > most_shown
                          ? format("report.json has all {}.", reproduction.compiles.size())
                          : "",
                      Paragraph::Tone::quiet, "  "}}},
          {"To repeat it",
           {Paragraph{format("In {}, run ./repro.sh or:", reproduction.folder)},
            Commands{{command_line(reproduction.culprit())}}},
           Section::Role::summary},
          {"Versions", {versions}, Section::Role::detail},
          {"Files", {files}, Section::Role::detail},
          {"",
           {Paragraph{"The folder holds your code, as readable PTX. Share it only with those who "
                      "may see that.",
                      Paragraph::Tone::warning}}},
          notes_section(notes_on(reproduction))};
}

}  // namespace jitprobe::commands::repro
