// The report of `inspect`.
#pragma once

#include "analysis/inspection.h"
#include "report/style.h"

namespace jitprobe::report {

struct InspectionDetail {
  bool entries = false;
  bool flags = false;
  // Nearly every file has ptx-shipped or no-ptx, so a column shows them, and text only on request.
  std::set<std::string_view> wanted_ids;
};

std::string to_text(const analysis::Inspection& inspection, const InspectionDetail& detail,
                    const Style& style);

std::string to_json(const analysis::Inspection& inspection);

inline constexpr std::array packing_names{"plain", "lz4", "zstd", "unreadable"};

}  // namespace jitprobe::report
