#include <set>

#include "cuda/arch/names.h"
#include "cuda/arch/releases.h"
#include "cuda/driver/errors.h"
#include "cuda/image/names.h"
#include "cuda/image/vendor.h"
#include "findings/advice/settings.h"
#include "findings/load_groups.h"
#include "findings/rules.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

struct Explanation {
  std::string title;
  std::string cause;
  Fix fix;
};

std::string holdings(const Load& load) {
  if (load.entries.empty()) return "What the image holds could not be read.";
  return format("It holds {}.", image::describe_entries(load.entries));
}

Explanation explain_no_image(const Load& load, const Process& process, const Fix& rebuild) {
  const Text forced = process.settings.force_jit;
  if (!forced.empty() && load.verdict && load.gpus_lacking.empty()) {
    return {format("{} has no PTX, which {} demands", subject_of(load), forced),
            format("{} The process saw {}, so the driver ignored the machine code.", holdings(load),
                   assignment_seen(process, forced)),
            advise_unset(forced)};
  }
  return {format("{} has no code that {} can run", subject_of(load),
                 load.gpus_lacking.empty() ? "this GPU" : cuda::gpu_names(load.gpus_lacking)),
          holdings(load), rebuild};
}

Explanation explain_ptx_too_new(const Load& load, const Process& process, const Fix& rebuild) {
  Explanation explanation{format("the PTX of {} is newer than this driver", subject_of(load)),
                          holdings(load), rebuild};
  if (process.devices.empty()) return explanation;
  const trace::Device& device = *process.devices.front();
  const auto picked =
      image::select_entry(load.entries, {.gpu = {device.capability}, .force_jit = true}).entry;
  if (!picked) return explanation;
  const cuda::PtxVersion version = load.entries[*picked].ptx_version;
  const auto limit = cuda::release_of_cuda_version(device.cuda_version);
  explanation.cause = format("It holds PTX {}, and the driver is for CUDA {}{}.",
                             cuda::to_string(version), cuda::cuda_version_name(device.cuda_version),
                             limit ? ", which ends at PTX " + cuda::to_string(limit->ptx) : "");
  const auto needed = cuda::release_of_ptx(version);
  explanation.fix.advice = format("update the driver{}, or {}",
                                  needed ? format(" to {} or later", needed->driver_branch) : "",
                                  explanation.fix.advice);
  if (load.gpus_lacking.empty() && !process.settings.force_jit.empty()) {
    explanation.cause += format(" Its machine code was ignored because of {}.",
                                assignment_seen(process, process.settings.force_jit));
    explanation.fix = advise_unset(process.settings.force_jit);
  }
  return explanation;
}

Explanation explain_jit_disabled(const Load& load, const Process& process, const Fix& rebuild) {
  const std::string title =
      format("{} needs PTX compiled, and that is forbidden", subject_of(load));
  const Text variable = process.settings.disable_jit;
  if (variable.empty()) return {title, holdings(load), rebuild};
  Fix fix = rebuild;
  if (load.gpus_lacking.empty()) {
    fix = advise_unset(variable);
  } else {
    fix.advice = format("unset {} and accept the compile, or {}", variable, fix.advice);
  }
  return {title,
          format("{} The process saw {}.", holdings(load), assignment_seen(process, variable)),
          fix};
}

Explanation explain_invalid_ptx(const Load& load, const Process& process, const Fix& /*rebuild*/) {
  const std::string title = format("the driver could not compile the PTX of {}", subject_of(load));
  const std::string target =
      process.devices.empty() ? "native" : cuda::sm_name({process.devices.front()->capability});
  const bool is_ptx_file = load.in_file && load.owner.ends_with(".ptx");
  return {title,
          holdings(load),
          {"have ptxas name the fault in that PTX, and correct the code that produced it:",
           {format("ptxas -arch={} -o /dev/null {}", target,
                   is_ptx_file ? shell_word(load.owner) : "FILE.ptx")}}};
}

Explanation explain_no_jit_compiler(const Load& load, const Process& /*process*/,
                                    const Fix& rebuild) {
  Fix fix = rebuild;
  fix.advice =
      "install the driver's own libnvidia-ptxjitcompiler.so.1 where the loader finds it "
      "before any other (in a container, mount it too), or " +
      fix.advice;
  return {format("{} needs the JIT compiler, which the driver cannot load", subject_of(load)),
          holdings(load), fix};
}

struct LoadError {
  int code;
  Text id;
  Explanation (*explain)(const Load&, const Process&, const Fix&);
};

constexpr auto load_errors = std::to_array<LoadError>({
    {driver_error::no_image, "no-image", explain_no_image},
    {driver_error::not_found, "no-image", explain_no_image},
    {driver_error::ptx_too_new, "ptx-too-new", explain_ptx_too_new},
    {driver_error::jit_disabled, "jit-disabled", explain_jit_disabled},
    {driver_error::invalid_ptx, "invalid-ptx", explain_invalid_ptx},
    {driver_error::no_jit_compiler, "no-jit-compiler", explain_no_jit_compiler},
});

// NCCL asks for every kernel that it has, also those made for one family of other GPUs, and skips
// the ones that the driver refuses.
class HandledErrors {
 public:
  explicit HandledErrors(const Timeline& timeline) : timeline_(timeline) {
    for (const Load& load : timeline.loads) {
      if (load.used && !load.failure) working_.emplace(load.process, load.owner);
    }
  }

  bool operator()(const Load& load) const {
    if (!load.failure || load.entries.empty()) return false;
    const Span& call = timeline_.spans[*load.failure];
    return call.outcome.result == driver_error::no_image && call.activity != Activity::launch &&
           image::is_vendor_library(load.owner) && working_.contains({load.process, load.owner}) &&
           !load.gpus_lacking.empty() &&
           std::ranges::all_of(load.entries, [](const image::Entry& entry) {
             return entry.arch.suffix != cuda::Arch::Suffix::none;
           });
  }

 private:
  const Timeline& timeline_;
  std::set<std::pair<size_t, Text>> working_;
};

}  // namespace

std::vector<std::string> describe_handled_errors(const Timeline& timeline) {
  std::vector<std::string> notes;
  for (const auto& [owner, group] : group_by_owner(timeline, HandledErrors(timeline))) {
    notes.push_back(format("{} tried {} made for other GPUs, got error 209, and used its others.",
                           base_name(owner), counted(group.size(), "module")));
  }
  return notes;
}

Findings find_load_errors(const Timeline& timeline) {
  Findings findings;
  const HandledErrors was_handled(timeline);
  for (const LoadError& error : load_errors) {
    const auto failed = [&](const Load& load) {
      return load.failure && timeline.spans[*load.failure].outcome.result == error.code &&
             !was_handled(load);
    };
    for (const auto& [owner, group] : group_by_owner(timeline, failed)) {
      const Load& load = *group.front();
      Explanation explanation =
          error.explain(load, timeline.processes[load.process], advise_rebuild(timeline, load));
      findings.push_back({.id = error.id,
                          .kind = Finding::Kind::failure,
                          .owner = owner_or_unknown(load),
                          .title = std::move(explanation.title),
                          .evidence = format("{} returned error {} for {}. {}",
                                             timeline.spans[*load.failure].record->call, error.code,
                                             describe_code(timeline, group), explanation.cause),
                          .fix = std::move(explanation.fix),
                          .spans = jit_spans_of(group)});
    }
  }
  return findings;
}

}  // namespace jitprobe::analysis
