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

// In their order, and then all that is left.
render::Bars steps_before_program(const analysis::Diagnosis& diagnosis) {
  using enum analysis::Category;
  render::Bars bars{.total = diagnosis.total};
  Nanos left = diagnosis.total;
  for (const auto step : {scheduling, image_pull, container_create, nvidia_hook}) {
    const Nanos time = time_of(diagnosis.activities, kind_of(step));
    if (time == Nanos{}) continue;
    const auto [id, label] = names_of(step);
    bars.bars.push_back(
        {std::string(label), time, step == image_pull ? diagnosis.container->image : "", id});
    left -= time;
  }
  bars.bars.push_back({"the start inside", left, diagnosis.program, names_of(program).id});
  return bars;
}

}  // namespace

render::Section container_section(const analysis::Diagnosis& diagnosis) {
  const auto& container = diagnosis.container;
  if (!container) return {};
  render::Section section{container->is_pod() ? "The pod's steps" : "The container's steps",
                          {steps_before_program(diagnosis)},
                          render::Section::Role::detail};
  if (container->is_pod()) return section;
  section.blocks.emplace_back(render::Paragraph{"The command that jitprobe ran:"});
  section.blocks.emplace_back(render::Commands{{shell_command(container->launch)}});
  return section;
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
           // Options go into one command, so they have to paste as one line.
           render::Commands{container.is_pod() ? lines : std::vector{join(lines, " ")}}}};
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
