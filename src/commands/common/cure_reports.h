// The reports of `warm`, `doctor`, `cache` and `repro`.
#pragma once

#include <string>

#include "commands/cache/listing.h"
#include "commands/doctor/machine_report.h"
#include "commands/repro/reproduction.h"
#include "commands/warm/warming.h"
#include "render/document.h"

namespace jitprobe::report {

Document to_document(const warm::Warming& warming);
std::string to_json(const warm::Warming& warming);

Document to_document(const doctor::Checkup& checkup);
std::string to_json(const doctor::Checkup& checkup);

Document to_document(const cache::Listing& listing, bool shows_all);
std::string to_json(const cache::Listing& listing);

Document to_document(const repro::Reproduction& reproduction);
std::string to_json(const repro::Reproduction& reproduction);

// "/path: 3 entries, 1.5 MiB of 1.0 GiB (0%)"
std::string describe_fill(const cache::Place& place);

}  // namespace jitprobe::report
