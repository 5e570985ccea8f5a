// Whether a change helps, from as few runs as will tell.
#pragma once

#include <span>

#include "render/document.h"
#include "support/statistics.h"

namespace jitprobe::commands::compare {

// Of one run, or the medians of several.
struct Timing {
  Nanos start{};
  Nanos rest{};      // Of a program that runs on by itself after its start.
  Samples requests;  // None, or the first and the second.
  Nanos waiting_for_cores{};
  render::Bars
      parts;  // Of the start; for several runs, of the one that is nearest to their median.

  Nanos whole() const;
};

using Timings = std::span<const Timing>;

Timing typical(Timings runs);

enum class Outcome : uint8_t {
  undecided,  // More runs will tell.
  helps,
  no_gain,
  moves_cost,      // What the start saves, the time after it loses.
  slows_requests,  // Those after the first.
  no_effect,
  broke,
  not_possible,
};

// `spared` is how much less time the trace gives to the cause that the change is meant for.
Outcome weigh(Timings before, Timings after, Nanos spared);

}  // namespace jitprobe::commands::compare
