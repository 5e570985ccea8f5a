#include "findings/diagnosis.h"

#include <algorithm>
#include <set>

#include "cuda/arch/gpus.h"
#include "cuda/frameworks/lookup.h"
#include "findings/catalogue.h"
#include "findings/container/container_without_gpu.h"
#include "findings/jit/slow_build.h"
#include "findings/load_errors/load_errors.h"
#include "findings/precedence.h"
#include "support/intervals.h"
#include "support/lists.h"
#include "support/text.h"
#include "timeline/activities/thread_segments.h"
#include "timeline/endings.h"
#include "timeline/later_stalls.h"
#include "timeline/program_name.h"
#include "timeline/unfollowed_processes.h"
#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

// A finding's time is wall-clock time, so threads that compile side by side count once.
void add_times(const Timeline& timeline, Nanos startup_end, Findings& findings) {
  std::vector<std::vector<Interval>> slices_of(timeline.spans.size());
  for (const Slice& slice : timeline.slices)
    slices_of[slice.span].push_back({slice.start, slice.end});
  std::vector<std::vector<Interval>> times;
  for (Finding& finding : findings) {
    std::vector<Interval>& slices = times.emplace_back(finding.intervals);
    for (const size_t span : finding.spans)
      std::ranges::copy(slices_of[span], std::back_inserter(slices));
    const IntervalSet busy(slices);
    finding.time = std::min(finding.time + busy.within({timeline.start, startup_end}),
                            startup_end - timeline.start);
    finding.later_time = busy.within({startup_end, std::max(startup_end, timeline.end)});
    if (startup_end > timeline.start)
      finding.share = to_seconds(finding.total_time()) / to_seconds(startup_end - timeline.start);
  }
  link_causes(findings, times);
}

Findings apply_rules(const Timeline& timeline, const Start& start) {
  Findings findings = apply_span_rules(timeline);
  add_activity_findings(timeline, start, findings);
  add_times(timeline, start.end.time, findings);
  settle_failures(timeline, start.outcome, findings);
  blame_missing_gpu(findings);
  sort_findings(findings);
  return findings;
}

// Findings may share spans, so each counts once, for what the ledger charged to it outside the
// activities that count already.
Nanos avoidable_time(const Timeline& timeline, const Diagnosis& diagnosis, const Ledger& ledger) {
  std::set<size_t> spans;
  std::vector<Interval> intervals;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.kind != Finding::Kind::avoidable) continue;
    spans.insert(finding.spans.begin(), finding.spans.end());
    std::ranges::copy(finding.intervals, std::back_inserter(intervals));
  }
  const IntervalSet activities(std::move(intervals));
  Nanos time = activities.within({timeline.start, timeline.start + diagnosis.total});
  for (const size_t index : spans) {
    const Span& span = timeline.spans[index];
    time += std::max(Nanos{}, ledger.charged[index] - activities.within({span.start, span.end}));
  }
  return std::min(time, diagnosis.total);
}

Nanos time_at_stake(const Timeline& timeline, const Diagnosis& diagnosis) {
  std::vector<Interval> intervals;
  std::set<size_t> spans;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.kind != Finding::Kind::avoidable && finding.kind != Finding::Kind::cost) continue;
    spans.insert(finding.spans.begin(), finding.spans.end());
    std::ranges::copy(finding.intervals, std::back_inserter(intervals));
  }
  for (const Segment& segment : timeline.path) {
    if (segment.span && spans.contains(*segment.span))
      intervals.push_back({segment.start, segment.end});
  }
  return IntervalSet(std::move(intervals))
      .within({timeline.start, timeline.start + diagnosis.total});
}

// The compiles whose results lie where the next container does not find them.
Nanos time_of_lost_compiles(const Timeline& timeline, const Diagnosis& diagnosis) {
  std::vector<Interval> intervals;
  for (const Finding& finding : diagnosis.findings) {
    const bool is_lost = std::ranges::any_of(diagnosis.caches, [&](const CacheToKeep& cache) {
      return cache.is_ephemeral &&
             (finding.owner == cache.path || lies_in(finding.owner, cache.path));
    });
    if (!is_lost ||
        (finding.id != FindingId::cache_ephemeral && finding.id != FindingId::framework_cache))
      continue;
    std::ranges::copy(finding.intervals, std::back_inserter(intervals));
    for (const size_t span : finding.spans)
      intervals.push_back({timeline.spans[span].start, timeline.spans[span].end});
  }
  return IntervalSet(std::move(intervals))
      .within({timeline.start, timeline.start + diagnosis.total});
}

void add_container(const Timeline& timeline, Diagnosis& diagnosis) {
  diagnosis.container = describe_container(timeline);
  if (!diagnosis.container) return;
  diagnosis.container->compiles_lost = time_of_lost_compiles(timeline, diagnosis);
  // Running it again with the same cache is no advice where that cache is gone.
  const bool is_cache_lost = has_finding(diagnosis.findings, FindingId::cache_ephemeral);
  for (Finding& finding : diagnosis.findings) {
    restate_for(*diagnosis.container, finding.fix);
    finding.is_implied |= is_cache_lost && finding.id == FindingId::cache_cold;
  }
}

void add_sampling_gaps(const Timeline& timeline, Diagnosis& diagnosis) {
  // A helper that hides for a moment, as sudo does, has not changed the answer.
  std::map<int, Nanos> on_path;
  for (const Segment& segment :
       clipped(timeline.path, timeline.start, timeline.start + diagnosis.total))
    on_path[segment.pid] += segment.duration();
  for (const auto& [pid, process] : timeline.sampling.processes) {
    diagnosis.runs_python |= !process->python.empty();
    for (const Text gap : process->gaps) {
      if (on_path[pid] >= std::max(threshold::worth_acting_on, diagnosis.total / 20) &&
          std::ranges::count(diagnosis.notes, gap) == 0)
        diagnosis.notes.emplace_back(gap);
    }
  }
}

void add_activities(const Timeline& timeline, Diagnosis& diagnosis) {
  const Nanos end = timeline.start + diagnosis.total;
  diagnosis.activities = sum_activities(timeline, timeline.start, end);
  diagnosis.is_sampled = timeline.is_sampled();
  if (!diagnosis.is_sampled) return;
  if (diagnosis.outcome == StartOutcome::still_starting && !diagnosis.unfinished)
    diagnosis.last_activity = activity_at(timeline, end);
  const Nanos last_seen = std::min(timeline.target_end(), end_of_sampling(timeline));
  const Activities later =
      last_seen > end ? sum_activities(timeline, end, last_seen) : Activities();
  if (!later.empty() && later.front().time >= diagnosis.rest_of_run.time / 10)
    diagnosis.rest_of_run.largest = later.front();
  diagnosis.steps = find_steps(timeline, end);
  diagnosis.imports = find_import_branches(timeline, end);
  const Segments path = clipped(timeline.path, timeline.start, end);
  diagnosis.native_calls =
      sum_native_calls(timeline, transformed(path, [](const Segment& each) { return &each; }));
  add_sampling_gaps(timeline, diagnosis);
  diagnosis.waits_for_service = waits_for_service(timeline);
}

CudaProcess summarise(const Process& process, Nanos ready) {
  CudaProcess summary{
      .pid = process.local_pid, .executable = std::string(process.executable), .ready = ready};
  summary.sources = sources_of(process);
  if (!process.devices.empty()) summary.cuda_version = process.devices.front()->cuda_version;
  if (const trace::Setting* setting = process.setting) {
    // WSL's shim has the same path in every release, so it would hide a change of driver.
    summary.driver = process.wsl_driver.empty() ? setting->driver : process.wsl_driver;
    summary.cache = setting->cache;
    summary.rank = setting->rank;
    summary.variables.assign(setting->variables.begin(), setting->variables.end());
  }
  return summary;
}

TargetEnd find_target_end(const Timeline& timeline) {
  TargetEnd end{.timed_out = find_mark(timeline, trace::Cause::timeout) != nullptr};
  if (const trace::Exit* exit = timeline.target_exit) {
    if (exit->signal != 0) {
      end.signal = exit->signal;
    } else {
      end.status = exit->status;
    }
  }
  return end;
}

std::vector<std::string> run_options_of(const Timeline& timeline) {
  const trace::Header& header = timeline.trace->header;
  std::vector<std::string> options(header.options.begin(), header.options.end());
  if (!options.empty()) return options;
  if (!header.debugger.empty())
    options.insert(options.end(), {"--debugger", std::string(header.debugger)});
  if (!header.until.empty()) options.insert(options.end(), {"--until", std::string(header.until)});
  return options;
}

void add_facts_to_compare(const Timeline& timeline, const Ledger& ledger, Diagnosis& diagnosis) {
  diagnosis.debugger = debugger_of(timeline);
  for (size_t index = 0; index < timeline.spans.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (span.kind == SpanKind::debugger_stop) diagnosis.debugger_stops += ledger.charged[index];
    if (span.kind == SpanKind::debugger_pause) diagnosis.debugger_pauses += ledger.charged[index];
    if (span.kind == SpanKind::library_map && timeline.processes[span.process].uses_cuda())
      diagnosis.libraries.emplace(span.owner);
    if (span.load && is_cache_span(span.kind) && !span.record->file.empty()) {
      diagnosis.cache_keys[std::string(span.owner)].emplace(base_name(span.record->file));
    }
  }
  for (const Load& load : timeline.loads) {
    if (load.in_file && !load.entries.empty())
      diagnosis.images[std::string(load.owner)].insert(load.entries);
    // Machine code on the heap may have been generated for whatever GPU is there.
    if (load.used && load.in_file && load.lacks_portable_ptx)
      diagnosis.without_portable_ptx.emplace(load.owner);
  }
  for (const Process& process : timeline.processes) {
    diagnosis.has_only_clues |= process.clues.has_value();
    diagnosis.has_assumed_variables |= process.clues && process.clues->setting->is_assumed;
  }
  if (diagnosis.has_only_clues || timeline.trace->header.is_from_windows()) {
    for (const auto* loaded : timeline.trace->all<trace::LoadedFile>()) {
      const Text name = base_name(loaded->file);
      if (contains(name, "jitprobe_")) continue;
      diagnosis.libraries.emplace(loaded->file);
      diagnosis.runs_python |= name.starts_with("python3") && name.ends_with(".dll");
    }
  }
  for (const auto& [folder, state] : timeline.cache_states) {
    diagnosis.new_cache_entries += state->new_entries;
    diagnosis.new_cache_bytes += state->new_bytes;
  }
  for (const auto* process : timeline.trace->all<trace::SampledProcess>()) {
    if (!process->python.empty() && diagnosis.framework_variables.empty())
      diagnosis.framework_variables.assign(process->variables.begin(), process->variables.end());
  }
}

}  // namespace

Diagnosis diagnose(const trace::Trace& trace) {
  const Timeline timeline = build_timeline(trace);
  const auto [outcome, end] = judge_start(timeline);
  Ledger ledger = build_ledger(timeline, end.time);

  Diagnosis diagnosis{
      .command = {trace.header.command.begin(), trace.header.command.end()},
      .program = name_program(timeline),
      .run_options = run_options_of(timeline),
      .wall_time = trace.header.wall_time,
      .outcome = outcome,
      .end_reason = end.reason,
      .missed_until = !trace.header.until.empty() && end.reason != StartupEnd::Reason::until,
      .unfinished = find_unfinished_start(timeline),
      .total = end.time - timeline.start,
      .jit = find_jit_status(timeline),
      .findings = apply_rules(timeline, {outcome, end}),
      .phases = find_phases(timeline),
      .requests = find_requests(timeline, ledger),
      .runtime_compiles = find_runtime_compiles(timeline),
      .later_stalls = find_later_stalls(timeline, end.time),
      .target = find_target_end(timeline),
      .failure = describe_failure(timeline, outcome),
      .failed_children = describe_failed_children(timeline),
      .host = std::string(trace.header.host),
      .rank = std::string(trace.header.rank),
      .compiled = list_compiled(timeline)};
  diagnosis.damage = describe_damage(timeline);
  diagnosis.build_steps = find_build_steps(timeline, diagnosis.runtime_compiles);
  diagnosis.complete = diagnosis.damage.empty() && end.reason != StartupEnd::Reason::cut_short &&
                       !has_unfollowed_process(timeline);
  diagnosis.sources = sources_of(timeline);
  diagnosis.setup_calls = sum_setup_calls(timeline, end.time);
  diagnosis.caches = find_caches_to_keep(timeline);
  if (outcome != StartOutcome::failed) {
    diagnosis.avoidable = avoidable_time(timeline, diagnosis, ledger);
    diagnosis.at_stake = time_at_stake(timeline, diagnosis);
  }
  add_container(timeline, diagnosis);
  diagnosis.rest_of_run.time = std::max(Nanos{}, timeline.target_end() - end.time);
  add_activities(timeline, diagnosis);
  diagnosis.program_split = split_program(timeline, ledger, diagnosis.activities);
  diagnosis.packages = find_packages(timeline, ledger, diagnosis.activities);
  add_facts_to_compare(timeline, ledger, diagnosis);
  diagnosis.ledger = std::move(ledger.rows);
  const bool explains_absent_cuda = std::ranges::any_of(
      diagnosis.findings,
      [](const Finding& each) { return type_of(each.id).explains_absent_cuda; });
  std::ranges::move(describe_blind_spots(timeline, explains_absent_cuda),
                    std::back_inserter(diagnosis.notes));
  std::ranges::move(describe_handled_errors(timeline), std::back_inserter(diagnosis.notes));
  std::vector<cuda::Arch> gpus;
  for (const trace::Device* device : trace.all<trace::Device>())
    gpus.push_back({device->capability});
  std::ranges::move(cuda::describe_unusual_gpus(gpus), std::back_inserter(diagnosis.notes));
  if (const auto& unfinished = diagnosis.unfinished) {
    diagnosis.notes.push_back(format(
        "--until {} came too early: the program was still {}. To measure until it can answer, ask "
        "its health route or send a real request, as with: --until {}",
        trace.header.until, unfinished->doing, shell_word(unfinished->better_until)));
  }
  if (diagnosis.missed_until) {
    diagnosis.notes.push_back(format("--until {} was never reached.", trace.header.until));
    if (trace.header.output_is_buffered &&
        (diagnosis.target.timed_out || diagnosis.target.signal)) {
      diagnosis.notes.emplace_back(
          "The line may have been waiting in the program's buffer, since its stdout is no "
          "terminal. "
          "Set PYTHONUNBUFFERED=1 for Python, or put stdbuf -oL before another program.");
    }
  }

  const trace::Mark* timeout = find_mark(timeline, trace::Cause::timeout);
  for (const size_t span :
       spans_running_at(timeline, timeout == nullptr ? timeline.end : timeout->time)) {
    diagnosis.still_running.push_back(summarise_span(timeline, timeline.spans[span]));
  }
  const std::vector<Nanos> ready = find_ready_times(timeline, end.time);
  for (size_t index = 0; index < timeline.processes.size(); ++index) {
    const Process& process = timeline.processes[index];
    if (process.uses_cuda())
      diagnosis.processes.push_back(summarise(process, ready[index] - timeline.start));
    for (const trace::Device* device : process.devices) {
      const Gpu gpu{std::string(device->name), {device->capability}};
      if (std::ranges::count(diagnosis.gpus, gpu) == 0) diagnosis.gpus.push_back(gpu);
    }
  }
  return diagnosis;
}

Diagnosis diagnose_samples(const trace::Trace& trace) {
  const Timeline timeline = build_timeline(trace);
  const Start start{StartOutcome::still_starting, {end_of_sampling(timeline)}};
  Diagnosis diagnosis{.command = {trace.header.command.begin(), trace.header.command.end()},
                      .outcome = start.outcome,
                      .total = start.end.time - timeline.start};
  add_activities(timeline, diagnosis);
  add_activity_findings(timeline, start, diagnosis.findings);
  add_times(timeline, start.end.time, diagnosis.findings);
  settle_failures(timeline, start.outcome, diagnosis.findings);
  sort_findings(diagnosis.findings);
  add_container(timeline, diagnosis);
  return diagnosis;
}

}  // namespace jitprobe::analysis
