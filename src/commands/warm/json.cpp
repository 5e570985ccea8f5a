#include "render/json.h"

#include "commands/common/machine_json.h"
#include "commands/warm/report.h"
#include "cuda/arch/names.h"

namespace jitprobe::commands::warm {

NLOHMANN_JSON_SERIALIZE_ENUM(Image::State, {{Image::State::missing, "missing"},
                                            {Image::State::was_cached, "was-cached"},
                                            {Image::State::compiled, "compiled"},
                                            {Image::State::failed, "failed"}})

namespace {

using namespace render;

Json image_json(const Image& image) {
  return {{"file", image.file},
          {"offset", image.container.offset},
          {"gpu", cuda::sm_name(image.gpu)},
          {"ptx_bytes", image.ptx_bytes},
          {"state", image.state},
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
  document["needed_limit_bytes"] = or_null(warmed.needed_limit);
  document["modules"] = json_list(warmed.selection.images, image_json);
  document["errors"] = json_list(warmed.selection.errors, problem_json);
  document["notes"] = warmed.selection.notes;
  return dump(document);
}

}  // namespace jitprobe::commands::warm
