#include "commands/common/cure_reports.h"
#include "cuda/image/names.h"
#include "findings/glossary.h"
#include "render/json.h"
#include "support/text.h"

namespace jitprobe::report {
namespace {

Json place_json(const cache::Place& place) {
  return {{"path", text_or_null(place.folder)},
          {"entries", place.entries},
          {"bytes", place.bytes},
          {"limit_bytes", place.limit},
          {"file_system", text_or_null(place.file_system)},
          {"writable", place.problem.empty()},
          {"disabled", place.is_disabled}};
}

Json gpu_json(const driver::Gpu& gpu) {
  return {{"name", gpu.name}, {"arch", image::sm_name(gpu.arch)}};
}

Json image_json(const warm::Image& image) {
  constexpr std::array states{"missing", "was-cached", "compiled", "failed"};
  return {{"file", image.file},
          {"offset", image.container.offset},
          {"gpu", image::sm_name(image.gpu)},
          {"ptx_bytes", image.ptx_bytes},
          {"state", states.at(static_cast<size_t>(image.state))},
          {"error", image.result > 0 ? Json(image.result) : Json()},
          {"seconds", to_seconds(image.time)}};
}

Json variable_json(std::string_view value) {
  const std::string_view name = next_field(value, '=');

  return {{"name", name},
          {"value", value},
          {"effect", text_or_null(analysis::effect_of_variable(name))}};
}

Json entry_json(const cache::ListedEntry& entry) {
  return {{"path", entry.path},
          {"bytes", entry.bytes},
          {"age_seconds", to_seconds(entry.age)},
          {"readable", entry.is_readable},
          {"holds_ptx", entry.holds_ptx},
          {"target", text_or_null(entry.target)},
          {"driver_build", text_or_null(entry.build)},
          {"kernels", entry.kernels},
          {"owners", entry.owners}};
}

}  // namespace

std::string to_json(const warm::Warming& warming) {
  Json document = json_document("warm");
  document["complete"] = warming.has_succeeded();
  document["gpus"] = json_list(warming.gpus, gpu_json);
  document["seconds"] = to_seconds(warming.time);
  document["cache"] = place_json(warming.cache);
  document["needed_limit_bytes"] = warming.needed_limit == 0 ? Json() : Json(warming.needed_limit);
  document["modules"] = json_list(warming.selection.images, image_json);
  document["errors"] = json_list(warming.selection.errors, [](const collect::FileProblem& error) {
    return Json{{"path", error.path}, {"message", error.message}};
  });
  document["notes"] = warming.selection.notes;
  return dump(document);
}

std::string to_json(const doctor::Checkup& checkup) {
  const driver::StartTrial& start = checkup.start;
  const bool works = start.init_result == 0;
  Json document = json_document("doctor");
  document["gpus"] = json_list(start.gpus, gpu_json);
  document["driver"] = {
      {"works", works},
      {"path", text_or_null(start.library)},
      {"kernel_module", text_or_null(checkup.kernel_module)},
      {"cuda_version",
       start.cuda_version == 0 ? Json() : Json(image::cuda_version_name(start.cuda_version))}};
  document["max_ptx"] = checkup.ptx.newest ? Json(image::to_string(*checkup.ptx.newest)) : Json();
  document["next_ptx_error"] = checkup.ptx.newest ? Json(checkup.ptx.result_of_next) : Json();
  document["targets"] = json_list(checkup.ptx.targets, image::sm_name);
  document["init_seconds"] = works ? Json(to_seconds(start.init)) : Json();
  document["context_seconds"] =
      works && start.context_result == 0 ? Json(to_seconds(start.context)) : Json();
  document["persistence_mode"] =
      checkup.managed_gpus.empty()
          ? Json()
          : Json(std::ranges::none_of(checkup.managed_gpus, &driver::Gpu::lacks_persistence));
  document["cache"] = place_json(checkup.cache);
  document["jit_compiler"] = text_or_null(checkup.jit_compiler.path);
  document["cupti"] = text_or_null(checkup.cupti.path);
  document["variables"] = json_list(checkup.variables, variable_json);
  document["findings"] = findings_json(checkup.findings);
  return dump(document);
}

std::string to_json(const cache::Listing& listing) {
  Json document = json_document("cache");
  document["cache"] = place_json(listing.place);
  document["entries"] = json_list(listing.entries, entry_json);
  document["notes"] = listing.notes;
  return dump(document);
}

std::string to_json(const repro::Reproduction& reproduction) {
  const auto compile_json = [&](const repro::Compile& compile) {
    constexpr std::array statuses{"not-run", "done", "failed", "timed-out", "out-of-memory"};
    return Json{{"file", reproduction.files[compile.file].name},
                {"kernel", text_or_null(compile.is_function ? "" : compile.part)},
                {"function", text_or_null(compile.is_function ? compile.part : "")},
                {"status", statuses.at(static_cast<size_t>(compile.status))},
                {"cpu_seconds", to_seconds(compile.cpu)},
                {"wall_seconds", to_seconds(compile.wall)},
                {"peak_memory_bytes", compile.peak_memory},
                {"message", text_or_null(compile.message)},
                {"command", repro::command_line(compile)}};
  };
  Json document = json_document("repro");
  document["complete"] = !reproduction.interrupted;
  document["folder"] = reproduction.folder;
  document["command"] = repro::command_line(reproduction.culprit());
  document["versions"] = Json::object();
  for (const auto& [name, version] : reproduction.versions) document["versions"][name] = version;
  document["files"] = json_list(reproduction.files, [](const repro::PtxFile& file) {
    return Json{{"name", file.name}, {"origin", file.origin}, {"bytes", file.bytes}};
  });
  document["kernels"] = Json::array();
  document["functions"] = Json::array();
  document["whole_files"] = Json::array();
  for (const repro::Compile& compile : reproduction.compiles) {
    const char* parts = compile.is_function ? "functions" : "kernels";
    document[compile.part.empty() ? "whole_files" : parts].push_back(compile_json(compile));
  }
  document["notes"] = reproduction.notes;
  return dump(document);
}

}  // namespace jitprobe::report
