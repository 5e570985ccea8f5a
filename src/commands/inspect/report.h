// The report of `inspect`.
#pragma once

#include "commands/inspect/inspection.h"
#include "render/document.h"

namespace jitprobe::commands::inspect {

struct InspectionDetail {
  bool entries = false;
  bool flags = false;
  // Nearly every file has ptx-shipped or no-ptx, so a column shows them, and text only on request.
  std::set<analysis::FindingId> wanted_ids;
};

render::Document to_document(const Inspection& inspection, const InspectionDetail& detail);

std::string to_json(const Inspection& inspection);

const char* name_of(image::Packing packing);

}  // namespace jitprobe::commands::inspect
