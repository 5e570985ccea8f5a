#include "commands/attach/attachment.h"
#include "commands/report/activities.h"
#include "cuda/arch/names.h"

namespace jitprobe::commands::attach {

std::string to_json(const Attachment& attachment) {
  using namespace render;
  const analysis::Diagnosis& diagnosis = attachment.diagnosis;
  Json variables = Json::object();
  for (std::string_view value : attachment.variables) {
    const std::string name(next_field(value, '='));
    variables.emplace(name, value);
  }
  Json document = json_document("attach");
  document["pid"] = attachment.pid;
  document["command"] = diagnosis.command;
  document["total_seconds"] = to_seconds(diagnosis.total);
  document["ended"] = attachment.has_ended;
  document["refused"] = text_or_null(attachment.refusal);
  document["activities"] = json_list(diagnosis.activities, report::activity_json);
  document["last_activity"] =
      diagnosis.last_activity ? report::activity_json(*diagnosis.last_activity) : Json();
  document["driver_loaded"] = attachment.refusal.empty() ? Json(attachment.has_driver) : Json();
  document["driver_compiling"] = or_null(attachment.is_compiling);
  document["gpus"] = cuda::sm_names(attachment.gpus);
  document["files_needing_jit"] = attachment.gpus.empty() || !attachment.refusal.empty()
                                      ? Json()
                                      : Json(attachment.files_needing_jit);
  document["unread_files"] = attachment.unread_files;
  document["variables"] = variables;
  document["findings"] = findings_json(diagnosis.findings);
  document["notes"] = diagnosis.notes;
  return dump(document);
}

}  // namespace jitprobe::commands::attach
