

#include "render/json.h"

#include "commands/common/machine_json.h"
#include "commands/warm/report.h"
#include "cuda/image/names.h"
namespace jitprobe::commands::warm {

using namespace render;

namespace {

Json image_json(const Image& image) {
  constexpr std::array states{"missing", "was-cached", "compiled", "failed"};
  return {{"file", image.file},
          {"offset", image.container.offset},
          {"gpu", image::sm_name(image.gpu)},
          {"ptx_bytes", image.ptx_bytes},
          {"state", states.at(static_cast<size_t>(image.state))},
          {"error", image.result > 0 ? Json(image.result) : Json()},
          {"seconds", to_seconds(image.time)}};
}

}  // namespace

std::string to_json(const WarmResult& warmed) {
  Json document = json_document("warm");
  document["complete"] = warmed.has_succeeded();
  document["gpus"] = json_list(warmed.gpus, gpu_json);
  document["seconds"] = to_seconds(warmed.time);
  document["cache"] = cache_json(warmed.cache);
  document["needed_limit_bytes"] = warmed.needed_limit == 0 ? Json() : Json(warmed.needed_limit);
  document["modules"] = json_list(warmed.selection.images, image_json);
  document["errors"] = json_list(warmed.selection.errors, [](const binaries::FileProblem& error) {
    return Json{{"path", error.path}, {"message", error.message}};
  });
  document["notes"] = warmed.selection.notes;
  return dump(document);
}

}  // namespace jitprobe::commands::warm
