#include "render/json.h"

#include "commands/repro/report.h"

namespace jitprobe::commands::repro {
using namespace render;

NLOHMANN_JSON_SERIALIZE_ENUM(Compile::Status, {{Compile::Status::not_run, "not-run"},
                                               {Compile::Status::done, "done"},
                                               {Compile::Status::failed, "failed"},
                                               {Compile::Status::timed_out, "timed-out"},
                                               {Compile::Status::out_of_memory, "out-of-memory"}})

std::string to_json(const Reproduction& reproduction) {
  const auto compile_json = [&](const Compile& compile) {
    return Json{{"file", reproduction.files[compile.file].name},
                {"kernel", text_or_null(compile.is_function ? "" : compile.part)},
                {"function", text_or_null(compile.is_function ? compile.part : "")},
                {"status", compile.status},
                {"cpu_seconds", to_seconds(compile.cpu)},
                {"wall_seconds", to_seconds(compile.wall)},
                {"peak_memory_bytes", compile.peak_memory},
                {"message", text_or_null(compile.message)},
                {"command", command_line(compile)}};
  };
  Json document = json_document("repro");
  document["complete"] = !reproduction.interrupted;
  document["folder"] = reproduction.folder;
  document["command"] = command_line(reproduction.culprit());
  document["versions"] = Json::object();
  for (const auto& [name, version] : reproduction.versions) document["versions"][name] = version;
  document["files"] = json_list(reproduction.files, [](const PtxFile& file) {
    return Json{{"name", file.name},
                {"origin", file.origin},
                {"bytes", file.bytes},
                {"kept", file.is_kept}};
  });
  document["kernels"] = Json::array();
  document["functions"] = Json::array();
  document["whole_files"] = Json::array();
  for (const Compile& compile : reproduction.compiles) {
    const char* parts = compile.is_function ? "functions" : "kernels";
    document[compile.part.empty() ? "whole_files" : parts].push_back(compile_json(compile));
  }
  document["notes"] = reproduction.notes;
  return dump(document);
}

}  // namespace jitprobe::commands::repro
