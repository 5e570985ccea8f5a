#include "commands/report/container.h"

#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::report {
namespace {

std::vector<std::string> volume_lines_of(const analysis::Diagnosis& diagnosis) {
  const auto& container = diagnosis.container;
  if (!container || container->is_apptainer()) return {};
  return volume_lines(*container, diagnosis.caches);
}

}  // namespace

render::Section container_section(const analysis::Diagnosis& diagnosis) {
  const auto& container = diagnosis.container;
  if (!container || container->is_pod()) return {};
  return {"The container",
          {render::Paragraph{"The command that jitprobe ran:"},
           render::Commands{{shell_command(container->launch)}}},
          render::Section::Role::detail};
}

render::Section volumes_section(const analysis::Diagnosis& diagnosis) {
  const std::vector<std::string> lines = volume_lines_of(diagnosis);
  if (lines.empty()) return {};
  const analysis::Container& container = *diagnosis.container;
  const std::string where = container.is_pod()
                                ? "these in the container's env, and a volume that lasts at /caches"
                                : format("these options of {} run", container.engine);
  const std::string saving = container.compiles_lost < threshold::worth_acting_on
                                 ? "these compiles"
                                 : "about " + human_time(container.compiles_lost);
  return {"The caches to keep",
          {render::Paragraph{
               format("Its caches go with the container. With {}, one start fills them, and "
                      "each later one is spared {}:",
                      where, saving)},
           render::Commands{lines}}};
}

render::Json container_json(const analysis::Diagnosis& diagnosis) {
  const auto& container = diagnosis.container;
  if (!container) return {};
  return {{"engine", container->engine},
          {"image", render::text_or_null(container->image)},
          {"entered", container->is_entered},
          {"command", container->launch},
          {"program", container->program},
          {"cache_commands", volume_lines_of(diagnosis)},
          {"cache_saves_seconds", to_seconds(container->compiles_lost)}};
}

}  // namespace jitprobe::commands::report
