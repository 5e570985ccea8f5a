// All that a report says about one start. Every output format is made from this.
#pragma once

#include <map>
#include <set>

#include "findings/cache/caches_to_keep.h"
#include "findings/container/container.h"
#include "findings/failures/failure.h"
#include "findings/finding.h"
#include "findings/jit/duplicate_jit.h"
#include "findings/outcome.h"
#include "support/time.h"
#include "timeline/activities/import_chains.h"
#include "timeline/activities/native_calls.h"
#include "timeline/activities/program_split.h"
#include "timeline/activities/sequence.h"
#include "timeline/activities/totals.h"
#include "timeline/category.h"
#include "timeline/coverage.h"
#include "timeline/ledger.h"
#include "timeline/phases.h"
#include "timeline/requests.h"
#include "timeline/runtime_compiles.h"
#include "timeline/span_summary.h"
#include "timeline/startup.h"
#include "timeline/unfinished_start.h"

namespace jitprobe::analysis {

struct Gpu {
  std::string name;
  cuda::Arch arch;

  bool operator==(const Gpu&) const = default;
};

struct CudaProcess {
  int pid = 0;
  std::string executable;
  std::set<trace::Source> sources;  // The sources that could see into it.
  std::string driver;
  int cuda_version = 0;
  std::string cache;
  std::vector<std::string> variables;
  std::string rank;
  Nanos ready{};  // The end of its own start-up, since the target's exec.
};

struct TargetEnd {
  std::optional<int> status;
  std::optional<int> signal;  // With neither, the target was still running.
  bool timed_out = false;
};

// The part of the run that lay after the end of start-up.
struct RestOfRun {
  Nanos time{};
  std::optional<ActivityTotal> largest;
};

// One trace among those of a job.
struct Rank {
  std::string trace;
  std::string host;
  std::string rank;
  Nanos total{};
  bool complete = false;
  bool failed = false;
  StartOutcome outcome{};
  TimeByCategory ledger;
  Activities activities;  // Only the largest place of each kind, with the time of the whole kind.
  std::vector<CudaProcess> processes;
  std::string problem;  // Why it failed or is incomplete.
};

// Where the rank that holds the job up spends more than the others.
struct Lag {
  ActivityTotal activity;
  Nanos usual{};  // What the others spend on that kind of activity.
};

// How the ranks of a job differ.
struct Job {
  std::vector<Rank> ranks;
  size_t slowest = 0;
  std::optional<size_t> awaited;  // The rank that the slowest waited for. The activities are its.
  Nanos fastest_total{};
  Nanos median_total{};
  TimeByCategory median_ledger;
  std::optional<Category> straggles_in;  // Where the slowest lost most, if it stands out.
  std::optional<Lag> lag;                // Nothing if the ranks are about equal.
};

struct Diagnosis {
  std::vector<std::string> command;
  std::string program;                   // Its name, without the launchers in front of it.
  std::vector<std::string> run_options;  // Of jitprobe, that it takes to measure the same again.
  Nanos wall_time{};                     // Of the launch, since 1970.
  std::vector<Gpu> gpus;
  bool complete = false;
  StartOutcome outcome{};
  StartupEnd::Reason end_reason{};
  bool missed_until = false;  // The user named an end of start-up, and it never came.
  std::optional<UnfinishedStart> unfinished;  // Or it came too early.
  Nanos total{};
  Nanos avoidable{};
  Nanos at_stake{};  // In which any finding ran that has a fix.
  JitStatus jit{};
  std::set<trace::Source> sources;
  PerCategory<LedgerRow> ledger;
  Activities activities;
  bool is_sampled = false;  // If not, the activities say no more than the ledger and the imports.
  bool runs_python = false;
  bool waits_for_service = false;  // For one outside the run, through a socket or a pipe.
  std::optional<ActivityTotal> last_activity;  // Of a start that did not become ready.
  RestOfRun rest_of_run;
  Findings findings;  // The most important first.
  std::vector<Step> steps;
  std::vector<ImportBranch> imports;
  std::vector<NativeCall> native_calls;
  std::vector<NativeCall> setup_calls;
  std::vector<CacheToKeep> caches;
  ProgramSplit program_split;
  std::vector<Package> packages;
  std::vector<Phase> phases;
  std::vector<Request> requests;
  std::vector<RuntimeCompile> runtime_compiles;
  std::vector<RuntimeCompile> build_steps;  // Those of a build, the slowest first.
  std::vector<SpanSummary> later_stalls;
  std::vector<SpanSummary> still_running;
  std::vector<std::string> damage;  // To the trace. The finding `incomplete` says it too.
  std::vector<std::string> notes;
  std::vector<CudaProcess> processes;
  TargetEnd target;
  std::optional<Failure> failure;
  std::vector<std::string> failed_children;  // A sentence for each.
  std::optional<Container> container;
  std::string host;
  std::string rank;
  // In a report on a job, findings and notes are those of all ranks, and the rest the slowest's.
  std::optional<Job> job;  //

  // For comparing one start with another.
  std::string debugger;
  std::vector<std::string> framework_variables;  // As the first Python process began with them.
  Nanos debugger_stops{};
  Nanos debugger_pauses{};
  // For each file, the entries of each image that was loaded from it.
  std::map<std::string, std::set<image::Entries>> images;  //
  std::set<std::string> libraries;
  std::set<std::string> without_portable_ptx;  // Files with used code that has no such PTX.
  std::map<std::string, std::set<std::string>> cache_keys;  // By owner.
  std::vector<Compiled> compiled;
  bool has_only_clues = false;         // In place of the driver calls of some process.
  bool has_assumed_variables = false;  // No probe read them there.
  uint64_t new_cache_entries = 0;
  uint64_t new_cache_bytes = 0;
};

Diagnosis diagnose(const trace::Trace& trace);

// For a trace of samples alone, from the middle of a run. It has the activities and their findings.
Diagnosis diagnose_samples(const trace::Trace& trace);

}  // namespace jitprobe::analysis
