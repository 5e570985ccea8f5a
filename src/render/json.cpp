#include "render/json.h"

#include "findings/catalogue.h"
#include "jitprobe/contract.h"

namespace jitprobe::render {

Json json_document(std::string_view kind) {
  return {{"schema", json_schema_version}, {"kind", kind}};
}

Json findings_json(const analysis::Findings& findings) {
  return json_list(findings, [](const analysis::Finding& finding) {
    std::string fix = finding.fix.advice;
    for (const std::string& command : finding.fix.commands) fix += '\n' + command;
    Json json{{"id", analysis::name_of(finding.id)},
              {"owner", finding.owner},
              {"seconds", to_seconds(finding.time)},
              {"title", finding.title},
              {"evidence", finding.evidence},
              {"basis", finding.observed ? "observed" : "inferred"},
              {"fix", fix},
              {"fix_commands", finding.fix.commands}};
    if (finding.later_time > Nanos{}) json["later_seconds"] = to_seconds(finding.later_time);
    if (!finding.where.empty()) json["where"] = finding.where;
    if (!finding.fix.bake_command.empty()) json["bake_command"] = finding.fix.bake_command;
    if (!finding.fix.warm_command.empty()) json["warm_command"] = finding.fix.warm_command;
    if (!finding.fix.alternative.empty()) json["alternative"] = finding.fix.alternative;
    if (!finding.fix.alternative_command.empty())
      json["alternative_command"] = finding.fix.alternative_command;
    if (finding.kind == analysis::Finding::Kind::needed) json["has_fix"] = false;
    if (!finding.fix.risk.empty()) json["risk"] = finding.fix.risk;
    if (!finding.intervals.empty() && finding.kind == analysis::Finding::Kind::avoidable)
      json["saves_seconds"] = to_seconds(finding.time);
    if (!finding.ranks.empty()) json["ranks"] = finding.ranks;
    return json;
  });
}

std::string dump_line(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string dump(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace jitprobe::render
