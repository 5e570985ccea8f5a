#include "commands/attach/attachment.h"
#include "commands/common/rerun.h"
#include "commands/report/activities.h"
#include "cuda/arch/names.h"
#include "support/text.h"

namespace jitprobe::commands::attach {
namespace {

using namespace render;

std::string describe_driver(const Attachment& attachment) {
  if (!attachment.is_compiling)
    return "Whether the driver is compiling is unknown, since Linux does not show where its "
           "threads are.";
  if (*attachment.is_compiling) return "The driver is compiling PTX.";
  return attachment.has_driver ? "The driver is not compiling."
                               : "It has not loaded the CUDA driver.";
}

Section files_section(const Attachment& attachment) {
  const std::vector<std::string> gpus = cuda::sm_names(attachment.gpus);
  Section section{"Files that need JIT"};
  if (!attachment.refusal.empty() || (gpus.empty() && !attachment.has_driver)) return section;
  std::string lead = format(
      "These loaded files have code without machine code for {}, which the driver "
      "compiles unless its cache has it:",
      listed(gpus));
  if (attachment.files_needing_jit.empty())
    lead = format("No loaded file that could be read needs JIT on {}.", listed(gpus));
  if (gpus.empty())
    lead = "No GPU was found, so it is unknown which files need JIT. Name one with --gpu.";
  section.blocks = {Paragraph{lead}};
  for (const std::string& file : attachment.files_needing_jit)
    section.blocks.emplace_back(Paragraph{.text = file, .lead = "  "});
  section.blocks.emplace_back(
      Paragraph{.text = listed(attachment.unread_files), .lead = "Not read: "});
  return section;
}

Section next_after_attaching(const Attachment& attachment) {
  if (has_finding(attachment.diagnosis.findings, analysis::FindingId::deadlock))
    return next_section("end it and apply the fix. For more on the cause",
                        "jitprobe explain deadlock");
  if (const auto& container = attachment.diagnosis.container)
    return next_section(
        format("record a whole start, with this before its {} run", container->engine),
        "jitprobe --");
  if (attachment.files_needing_jit.empty() || attachment.is_compiling == false) {
    const auto rerun = command_to_rerun({}, attachment.diagnosis.command);
    return rerun
               ? next_section("record a whole start", *rerun)
               : next_section("read what the kinds of time mean", "jitprobe explain critical-path");
  }
  std::vector<std::string> words = attachment.files_needing_jit;
  words.insert(words.begin(), {"jitprobe", "inspect"});
  return next_section("get the fix for those files", shell_command(words));
}

}  // namespace

Document to_document(const Attachment& attachment) {
  const analysis::Diagnosis& diagnosis = attachment.diagnosis;
  const std::string_view program =
      diagnosis.command.empty() ? "" : base_name(diagnosis.command.front());
  std::string summary =
      format("Process {} ({}) {} {}.", attachment.pid, program,
             attachment.has_ended ? "ended after it was watched for" : "was watched for",
             human_time(diagnosis.total));
  if (diagnosis.last_activity) summary += " " + report::describe_last_activity(diagnosis);
  return {{"",
           {headline(summary), Paragraph{attachment.refusal, Paragraph::Tone::warning},
            Paragraph{describe_driver(attachment)}},
           Section::Role::summary},
          {"Where the time went", {report::activity_bars(diagnosis)}, Section::Role::summary},
          {"By line", {report::activities_table(diagnosis)}, Section::Role::detail},
          files_section(attachment),
          {"Variables",
           {Paragraph{.text = join(attachment.variables, " "), .lead = "It was started with: "}}},
          findings_section(diagnosis.findings),
          notes_section(attachment.refusal.empty() ? diagnosis.notes : std::vector<std::string>()),
          next_after_attaching(attachment)};
}

}  // namespace jitprobe::commands::attach
