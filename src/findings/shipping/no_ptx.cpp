#include "findings/catalogue.h"
#include "findings/shipping/shipping.h"
#include "support/text.h"

namespace jitprobe::analysis {

Findings find_missing_ptx(const std::string& path, size_t without_ptx, size_t containers,
                          const FlagAdvice& advise_flags) {
  if (without_ptx == 0) return {};
  return {{.id = FindingId::no_ptx,
           .kind = Finding::Kind::mistake,
           .owner = path,
           .title = format("{} cannot run on a future GPU", base_name(path)),
           .evidence = format("There is no portable PTX in {} of {}.", without_ptx,
                              counted(containers, "container")),
           .fix = advise_flags(
               "if it should, build with these, which add PTX that anyone can then read", true)}};
}

const FindingType catalogue::no_ptx{
    .name = "no-ptx",
    .meaning = "The file has no portable PTX, so it cannot run on a future GPU.",
    .advice = "Add -gencode arch=compute_NN,code=compute_NN for the newest architecture.",
    .also_reported_by = {.inspect = true}};

}  // namespace jitprobe::analysis
