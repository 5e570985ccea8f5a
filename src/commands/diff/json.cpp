#include "render/json.h"

#include "commands/diff/report.h"

namespace jitprobe::commands::diff {
namespace {

using namespace render;
using namespace analysis;

Json side_json(const Diagnosis& diagnosis) {
  return {{"total_seconds", to_seconds(diagnosis.total)},
          {"complete", diagnosis.complete},
          {"failed", has_failed(diagnosis)}};
}

}  // namespace

std::string to_json(const Difference& difference) {
  Json document = json_document("diff");
  document["a"] = side_json(difference.before);
  document["b"] = side_json(difference.after);
  document["ledger"] = json_list(difference.before.ledger, [&](const LedgerRow& row) {
    return Json{{"category", names_of(row.category).id},
                {"a_seconds", to_seconds(row.time)},
                {"b_seconds", to_seconds(difference.after.ledger[row.category].time)}};
  });
  document["activities"] = Json::array();
  for (const ActivityNames& each : activity_kinds) {
    const Nanos a = time_of(difference.before.activities, each.kind);
    const Nanos b = time_of(difference.after.activities, each.kind);
    if (a + b > Nanos{})
      document["activities"].push_back(
          {{"kind", each.id}, {"a_seconds", to_seconds(a)}, {"b_seconds", to_seconds(b)}});
  }
  document["changes"] = json_list(difference.changes, [](const Change& change) {
    return Json{{"what", change.what}, {"a", or_null(change.before)}, {"b", or_null(change.after)}};
  });
  document["libraries_only_in_a"] = difference.libraries_removed;
  document["libraries_only_in_b"] = difference.libraries_added;
  document["explanation"] = difference.explanation;
  document["findings"] = findings_json(difference.findings);
  return dump(document);
}

}  // namespace jitprobe::commands::diff
