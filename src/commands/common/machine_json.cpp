#include "commands/common/machine_json.h"

#include "cuda/arch/names.h"

namespace jitprobe::commands {

using namespace render;

Json cache_json(const cache::Location& place) {
  return {{"path", text_or_null(place.folder)},
          {"entries", place.entries},
          {"bytes", place.bytes},
          {"limit_bytes", place.limit},
          {"file_system", text_or_null(place.file_system)},
          {"writable", place.problem.empty()},
          {"disabled", place.is_disabled}};
}

Json problem_json(const binaries::FileProblem& problem) {
  return {{"path", problem.path}, {"message", problem.message}};
}

Json gpu_json(const driver::Gpu& gpu) {
  return {{"name", gpu.name}, {"arch", cuda::sm_name(gpu.arch)}};
}

}  // namespace jitprobe::commands
