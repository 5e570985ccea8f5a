#include "cuda/variables/names.h"
#include "findings/advice/settings.h"
#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

// How many threads of the run wanted the same cores as this one, at the time of its sample.
size_t rivals_of(const Sampling& sampling, const trace::Sample& queued) {
  std::map<std::pair<int, int>, const trace::Sample*> latest;
  for (const trace::Sample* sample : sampling.samples) {
    if (sample->time <= queued.time) latest[{sample->pid, sample->thread}] = sample;
  }
  return static_cast<size_t>(std::ranges::count_if(latest, [&queued](const auto& thread) {
    const trace::Sample& other = *thread.second;
    const bool shares_cores =
        queued.pinned_cores == 0 ||
        (other.pinned_cores == queued.pinned_cores && other.first_core == queued.first_core);
    return shares_cores && (other.state == trace::ThreadState::running ||
                            other.state == trace::ThreadState::queued);
  }));
}

// Libraries size their pools by the machine's cores, and know nothing of a limit on processor time.
Finding blame_cpu_limit(const PathPart& queued, size_t threads, const trace::ContainerView& view) {
  Fix fix{.advice = "give it a CPU for each of them, in place of the limit that your command sets:",
          .commands = {format("--cpus {}", threads)},
          .risk = "other work on the machine then gets less."};
  if (threads > view.cores) {
    fix = {
        .advice = format("raise the limit to --cpus {} if the machine has as many. Otherwise keep "
                         "each library's pool within it:",
                         threads),
        .risk = "other work on the machine gets less, or work that used all threads gets slower."};
    add_setting(fix, format("{}={}", variable::openmp_threads, view.cores));
  }
  Finding finding = queued.finding(
      FindingId::oversubscribed, Finding::Kind::cost,
      "the container's CPU limit holds the program back",
      {format("It had {} ready to run, and a limit of {} CPUs.", counted(threads, "thread"),
              static_cast<double>(view.millicores) / 1000)},
      fix);
  finding.owner = "cores";
  return finding;
}

Findings find_oversubscribed(const SampledStart& start) {
  const Sampling& sampling = start.timeline.sampling;
  const PathPart queued = start.path.only(ActivityKind::cpu_wait);
  if (!start.matters(queued) || queued.time() < threshold::crowded_in(start.total())) return {};
  const trace::Sample& halfway = *queued.segments()[queued.segments().size() / 2]->sample;
  const size_t threads = rivals_of(sampling, halfway);
  const uint64_t all_cores = sampling.end == nullptr ? 0 : sampling.end->cores;
  const bool is_pinned = halfway.pinned_cores != 0 && halfway.pinned_cores < all_cores;
  const uint64_t cores = is_pinned ? halfway.pinned_cores : all_cores;
  const bool is_own_doing = cores != 0 && threads > cores;
  Fix fix{.advice = "give it more cores or a higher CPU limit, or stop what else runs on them.",
          .risk = "other work on the machine then gets less."};
  if (is_pinned) {
    fix = {.advice =
               "let it use more cores. Look for taskset, numactl, sched_setaffinity, "
               "OMP_PROC_BIND, mpirun's --bind-to and srun's --cpu-bind.",
           .risk = "a process that moves between cores may compute a little more slowly."};
  } else if (is_own_doing) {
    fix = {.advice =
               "start fewer workers or threads at once, or give it more cores. With several "
               "processes, each library's pool should be small:",
           .risk = "work that did use all cores gets slower."};
    add_setting(fix, format("{}=1", variable::openmp_threads));
  }
  const trace::ContainerView* view = start.timeline.container_view;
  if (view != nullptr && view->millicores != 0 && !is_pinned && threads * 1000 > view->millicores)
    return {blame_cpu_limit(queued, threads, *view)};
  Finding finding = queued.finding(
      FindingId::oversubscribed, Finding::Kind::cost, "the program waits for a free core",
      {format("It was ready to run, but had no core. It had {} ready{}.",
              counted(threads, "thread"), cores == 0 ? "" : " for " + counted(cores, "core")),
       is_pinned ? format("It is pinned to {} of the {} that the run may use.", cores,
                          counted(all_cores, "core"))
                 : "",
       is_own_doing ? "" : "So other programs, or a limit on its CPU time, kept it from them."},
      fix);
  finding.owner = "cores";
  return {finding};
}

}  // namespace

const FindingType catalogue::oversubscribed{
    .name = "oversubscribed",
    .meaning = "The program was ready to run, but had no free core or had used up its CPU limit.",
    .advice = "Start fewer threads and workers, as with OMP_NUM_THREADS, or give it more cores.",
    .activity_rule = find_oversubscribed};

}  // namespace jitprobe::analysis
