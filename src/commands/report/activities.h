// How reports present the activities of a start.
#pragma once

#include "findings/diagnosis.h"
#include "render/document.h"
#include "render/json.h"

namespace jitprobe::commands::report {

// One for each kind, the longest first, with its main lines.
render::Bars activity_bars(const analysis::Diagnosis& diagnosis);

// "Python imports 5.37 s", for the kind that took longest.
std::string describe_main_activity(const analysis::Activities& activities);

render::Table activities_table(const analysis::Diagnosis& diagnosis);

// Sentences for the top of the report. Each is empty if there is nothing to say.
std::string describe_largest_activity(const analysis::Diagnosis& diagnosis);
std::string describe_last_activity(const analysis::Diagnosis& diagnosis);
std::string describe_rest_of_run(const analysis::Diagnosis& diagnosis);

render::Json activity_json(const analysis::ActivityTotal& activity);

}  // namespace jitprobe::commands::report
