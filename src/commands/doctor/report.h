// The report of `doctor`.
#pragma once

#include "commands/doctor/machine_state.h"
#include "render/document.h"

namespace jitprobe::commands::doctor {

render::Document to_document(const MachineState& machine);
std::string to_json(const MachineState& machine);

}  // namespace jitprobe::commands::doctor
