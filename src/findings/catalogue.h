// findings/ turns a timeline into a diagnosis: what went wrong or was slow, and what to change.
// It reads no file and no clock, so a saved trace always gives the same report.
//
// Each finding is one file in the subfolder of its topic, which holds its rule, its words and its
// FindingType, and one line in all_findings.inc. `explain`, --fail-on, the schemas and the check of
// the manual all read that list.
#pragma once

#include "findings/finding.h"
#include "timeline/timeline.h"

namespace jitprobe::analysis {

struct SampledStart;

// What happens to time that several findings claim.
enum class Precedence : uint8_t {
  shares,       // Other findings about spans may count its spans too, but none about activities.
  takes_alone,  // No other finding counts its spans.
  yields,       // A finding about activities may count its spans, and may then cover it.
  covers,       // It stands for a yielding finding if it has most of that one's time,
  covers_with_its_fix,  // and its fix is then the one for that finding too.
};

struct FindingType {
  // What a finding of kind `failure` says about the start as a whole.
  enum class FailsStart : uint8_t { no, always, unless_a_kernel_ran };

  struct Commands {
    bool diff = false;  // And `compare`.
    bool inspect = false;
    bool doctor = false;
  };

  std::string_view name;     // As reports and --fail-on spell it.
  std::string_view meaning;  // These two are what `explain` prints.
  std::string_view advice;
  Findings (*rule)(const Timeline&) = nullptr;               // Over the spans of one start,
  Findings (*activity_rule)(const SampledStart&) = nullptr;  // or over its critical path.
  Commands also_reported_by;                                 // With evidence of their own.
  FailsStart fails_start = FailsStart::no;
  bool is_about_cache = false;
  Precedence precedence = Precedence::shares;
  std::optional<FindingId> effect;     // That this one causes, if it has most of its time.
  bool needs_loader = false;           // CUPTI alone cannot see it.
  bool explains_absent_cuda = false;   // It says why the program never called cuInit.
  bool works_without_samples = false;  // Although it has an activity_rule.
  bool is_outside_cuda = false;        // It is a failure, but no error of CUDA's.

  bool needs_samples() const { return activity_rule != nullptr && !works_without_samples; }
  bool is_of_run() const { return rule != nullptr || activity_rule != nullptr; }
};

namespace catalogue {

using FailsStart = FindingType::FailsStart;

#define JITPROBE_FINDING(name) extern const FindingType name;
#include "findings/all_findings.inc"
#undef JITPROBE_FINDING

}  // namespace catalogue

std::span<const FindingId> all_finding_ids();

const FindingType& type_of(FindingId id);

inline std::string_view name_of(FindingId id) { return type_of(id).name; }

// The ids that each command can report.
std::vector<FindingId> ids_of_run();
std::vector<FindingId> ids_of_diff();
std::vector<FindingId> ids_of_inspect();
std::vector<FindingId> ids_of_doctor();

}  // namespace jitprobe::analysis
