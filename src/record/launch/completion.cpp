#include "record/launch/completion.h"

#include "record/launch/hook_trial.h"

namespace jitprobe::launch {

bool complete_trace(trace::Recording& recording, const Completion& completion) {
  using Extent = Completion::Extent;
  if (completion.extent == Extent::nothing) return true;
  collect::Steps steps = collect::all_steps();
  if (completion.extent == Extent::later_stalls) steps = collect::steps_for_later_stalls();
  if (completion.extent == Extent::everything) {
    steps.emplace_back([&completion](trace::Recording& each) {
      collect::add_generated_files(each, completion.written);
      collect::add_filled_caches(each, completion.written);
    });
    steps.emplace_back(collect::add_disk_rate);
    steps.emplace_back([&completion](trace::Recording& each) {
      add_hook_trials(each, completion.target_is_running);
    });
  }
  return collect::take_steps(recording, steps, completion.patience);
}

}  // namespace jitprobe::launch
