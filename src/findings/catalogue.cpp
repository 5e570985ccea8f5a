#include "findings/catalogue.h"

#include <stdexcept>

namespace jitprobe::analysis {
namespace {

#define JITPROBE_FINDING(name) FindingId::name,
constexpr std::array catalogued_ids{
#include "findings/all_findings.inc"
};
#undef JITPROBE_FINDING

std::vector<FindingId> ids_where(bool (*is_wanted)(const FindingType&)) {
  std::vector<FindingId> ids;
  std::ranges::copy_if(catalogued_ids, std::back_inserter(ids), is_wanted, type_of);
  return ids;
}

}  // namespace

std::span<const FindingId> all_finding_ids() { return catalogued_ids; }

const FindingType& type_of(FindingId id) {
  switch (id) {
#define JITPROBE_FINDING(name) \
  case FindingId::name:        \
    return catalogue::name;
#include "findings/all_findings.inc"
#undef JITPROBE_FINDING
  }
  throw std::logic_error("no such finding");
}

std::vector<FindingId> ids_of_run() {
  return ids_where([](const FindingType& type) { return type.is_of_run(); });
}

std::vector<FindingId> ids_of_diff() {
  return ids_where(
      [](const FindingType& type) { return type.is_of_run() || type.also_reported_by.diff; });
}

std::vector<FindingId> ids_of_inspect() {
  return ids_where([](const FindingType& type) { return type.also_reported_by.inspect; });
}

std::vector<FindingId> ids_of_doctor() {
  return ids_where([](const FindingType& type) { return type.also_reported_by.doctor; });
}

}  // namespace jitprobe::analysis
