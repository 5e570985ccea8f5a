#pragma once

#include <set>

#include "timeline/timeline.h"

namespace jitprobe::analysis {

// Tells the images that NVIDIA ships only as PTX from those that lack a GPU's machine code.
class ShippedAsPtx {
 public:
  explicit ShippedAsPtx(const Timeline& timeline);

  bool operator()(const Load& load) const;

 private:
  const Timeline& timeline_;
  std::set<std::pair<Text, image::Entries>> static_cufft_;
};

}  // namespace jitprobe::analysis
