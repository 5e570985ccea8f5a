#include "findings/jit/changing_input.h"

#include "findings/catalogue.h"
#include "support/text.h"

namespace jitprobe::analysis {

Finding changing_input_finding(const Finding& jit, std::string evidence) {
  return {.id = FindingId::changing_input,
          .kind = Finding::Kind::recurring,
          .owner = jit.owner,
          .title = format("what {} compiles differs in each run, so no cache can help",
                          base_name(jit.owner)),
          .evidence = std::move(evidence),
          .fix = {"keep addresses, times, process ids and random names out of the generated code; "
                  "pass them as kernel arguments."},
          .observed = false,
          .time = jit.time};
}

const FindingType catalogue::changing_input{
    .name = "changing-input",
    .meaning = "What is compiled differs in each run, so no cache can help.",
    .advice = "Keep addresses, times and random names out of generated code.",
    .also_reported_by = {.diff = true}};

}  // namespace jitprobe::analysis
