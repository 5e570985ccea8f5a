#include "commands/diff/difference.h"

#include "cuda/arch/names.h"
#include "cuda/image/names.h"
#include "cuda/image/vendor.h"
#include "cuda/variables/names.h"
#include "findings/jit/changing_input.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::commands::diff {
namespace {

using namespace analysis;
using Facts = std::map<std::string, std::string>;

// Where a run's processes disagree, all of their values are given.
Facts facts_of(const Diagnosis& diagnosis, bool with_frameworks) {
  std::map<std::string, std::set<std::string>> values{
      {fact::command, {shell_command(diagnosis.command)}}};
  if (!diagnosis.debugger.empty()) values[fact::debugger].insert(diagnosis.debugger);
  for (const Gpu& gpu : diagnosis.gpus) values[fact::gpu].insert(gpu.name);
  for (const CudaProcess& process : diagnosis.processes) {
    values[fact::cache_folder].insert(process.cache);
    values[fact::driver].insert(process.cuda_version == 0
                                    ? process.driver
                                    : format("{} (CUDA {})", process.driver,
                                             cuda::cuda_version_name(process.cuda_version)));
    for (std::string_view value : process.variables) {
      const std::string name(next_field(value, '='));
      values[name].emplace(value);
    }
  }
  for (std::string_view value :
       with_frameworks ? diagnosis.framework_variables : std::vector<std::string>())
    values[std::string(first(value, value.find('=')))].emplace(after(value, value.find('=') + 1));
  Facts facts;
  for (const auto& [what, all] : values) facts[what] = join({all.begin(), all.end()}, " and ");
  return facts;
}

std::vector<Change> changes_between(const Facts& before, const Facts& after) {
  std::map<std::string, Change> all;
  for (const auto& [what, value] : before) all[what] = {what, value, std::nullopt};
  for (const auto& [what, value] : after) all[what] = {what, all[what].before, value};
  std::vector<Change> changes;
  for (const auto& [what, change] : all) {
    if (change.before != change.after) changes.push_back(change);
  }
  return changes;
}

// On the critical path.
Nanos time_in(const Diagnosis& diagnosis, std::initializer_list<Category> categories) {
  Nanos time{};
  for (const ActivityTotal& each : diagnosis.activities) {
    if (std::ranges::count(categories, names_of(each.kind).category) != 0) time += each.time;
  }
  return time;
}

// Whether the faster start took from its cache the very code that the slower one compiled.
bool was_spared_by_cache(const Diagnosis& fast, const Diagnosis& slow) {
  if (has_finding(fast.findings, FindingId::cache_cold) ||
      has_finding(fast.findings, FindingId::cache_stale))
    return false;
  return std::ranges::any_of(slow.findings, [&](const Finding& finding) {
    const auto hits = fast.cache_keys.find(finding.owner);
    if (!is_jit(finding) || hits == fast.cache_keys.end()) return false;
    // A process without a cache looks up no key.
    const auto misses = slow.cache_keys.find(finding.owner);
    return misses == slow.cache_keys.end() ||
           std::ranges::find_first_of(misses->second, hits->second) != misses->second.end();
  });
}

// Whether the fix of a finding that cost the faster start less changes this variable.
bool is_in_spared_fix(const std::string& name, const Diagnosis& slow, const Diagnosis& fast) {
  return std::ranges::any_of(slow.findings, [&](const Finding& finding) {
    const auto same = std::ranges::find(fast.findings, finding.id, &Finding::id);
    return std::ranges::count(finding.fix.variables, name, &VariableChange::name) != 0 &&
           (same == fast.findings.end() ||
            finding.time - same->time >= (slow.total - fast.total) / 3);
  });
}

// The changed variables that the slower run's findings show to have mattered.
std::vector<std::string> culprits(const std::vector<Change>& changes, const Diagnosis& slow,
                                  const Diagnosis& fast, bool slow_is_after) {
  const bool cache_moved =
      std::ranges::count(changes, std::string_view(fact::cache_folder), &Change::what) != 0;
  const bool path_is_set = std::ranges::count(changes, variable::cache_path, &Change::what) != 0;
  const bool cache_missed = (has_finding(slow.findings, FindingId::cache_cold) ||
                             has_finding(slow.findings, FindingId::cache_unwritable)) &&
                            was_spared_by_cache(fast, slow);
  std::vector<std::string> found;
  for (const Change& change : changes) {
    const std::string& name = change.what;
    const auto& value = slow_is_after ? change.after : change.before;
    if (is_in_spared_fix(name, slow, fast) ||
        (name == (path_is_set ? variable::cache_path : variable::home) && cache_moved &&
         cache_missed)) {
      found.push_back(value ? format("{}={}", name, *value) : format("no {}", name));
    }
  }
  return found;
}

bool has_changed(const Difference& difference, std::string_view file) {
  return std::ranges::count(difference.changes, base_name(file), &Change::what) != 0;
}

// Two runs of one file may load different images of it, so it has changed only if none are alike.
void add_changed_files(Difference& difference) {
  const auto describe = [](const std::set<image::Entries>& images) {
    std::set<image::Entry> entries;
    for (const image::Entries& image : images) entries.insert(image.begin(), image.end());
    return image::describe_entries({entries.begin(), entries.end()});
  };
  std::map<std::string_view, const std::set<image::Entries>*> before;
  for (const auto& [file, images] : difference.before.images) before[base_name(file)] = &images;
  for (const auto& [file, images] : difference.after.images) {
    const auto old = before.find(base_name(file));
    if (old == before.end() || image::is_vendor_library(file) ||
        std::ranges::find_first_of(*old->second, images) != old->second->end() ||
        describe(*old->second) == describe(images))
      continue;
    difference.changes.push_back(
        {std::string(old->first), describe(*old->second), describe(images)});
  }
}

// Empty unless one activity outside the ledger's rows makes up much of the difference.
std::string describe_grown_activity(const Diagnosis& slow, const Diagnosis& fast) {
  if (!slow.is_sampled) return "";
  // A start may be over before its first sample. It cannot have done anything for longer than that.
  const auto time_in_fast = [&](ActivityKind kind) {
    return time_of(fast.activities, fast.is_sampled ? kind : ActivityKind::unknown);
  };
  const auto growth = [&](const ActivityNames& each) {
    return each.category != Category::program
               ? Nanos{}
               : time_of(slow.activities, each.kind) - time_in_fast(each.kind);
  };
  const ActivityNames grown = std::ranges::max(activity_kinds, {}, growth);
  if (growth(grown) <
      std::max({threshold::worth_acting_on, (slow.total - fast.total) / 3, slow.total / 20}))
    return "";
  const auto growth_at_line = [&](const ActivityTotal& own) {
    Nanos time = own.kind == grown.kind ? own.time : Nanos::min() / 2;
    for (const ActivityTotal& other : fast.activities) {
      if (other.kind == own.kind && other.inside == own.inside &&
          short_place(other.where) == short_place(own.where))
        time -= other.time;
    }
    return time;
  };
  const ActivityTotal place = std::ranges::max(slow.activities, {}, growth_at_line);
  if (growth_at_line(place) >= growth(grown) / 20 * 19) {
    return format("The slower start spent {} more {}.",
                  human_time(std::min(growth(grown), growth_at_line(place))),
                  describe_doing(place));
  }
  return format("The slower start spent {} more {}. Of that, it spent {} {}.",
                human_time(growth(grown)), describe_doing({.kind = grown.kind}),
                human_time(growth_at_line(place)), describe_doing(place));
}

// Empty unless one step makes up much of the difference.
std::string describe_grown_step(const Diagnosis& slow, const Diagnosis& fast) {
  std::map<std::pair<Text, Text>, Nanos> growth;
  for (const Step& step : slow.steps) growth[{step.process, step.name}] += step.time;
  for (const Step& step : fast.steps) growth[{step.process, step.name}] -= step.time;
  if (slow.steps.size() < 2 || fast.steps.empty()) return "";
  const auto [step, time] =
      *std::ranges::max_element(growth, {}, [](const auto& each) { return each.second; });
  if (time < std::max({threshold::slow_activity, (slow.total - fast.total) / 3, slow.total / 20}))
    return "";
  return format("The step that grew most is {} in the {}, by {}.", step.second, step.first,
                human_time(time));
}

std::vector<std::string> explain(const Difference& difference) {
  const bool slow_is_after = difference.after.total >= difference.before.total;
  const Diagnosis& slow = slow_is_after ? difference.after : difference.before;
  const Diagnosis& fast = slow_is_after ? difference.before : difference.after;
  const auto extra = [&](std::initializer_list<Category> rows) {
    return time_in(slow, rows) - time_in(fast, rows);
  };
  const Nanos compiling = extra({Category::jit_compile, Category::cache_write});
  const std::vector<std::string> causes = culprits(difference.changes, slow, fast, slow_is_after);

  std::vector<std::string> lines;
  if (compiling >= threshold::worth_acting_on) {
    std::string why = "; no variable explains it";
    for (const Finding& finding : slow.findings) {
      if (finding.id == FindingId::jit && has_changed(difference, finding.owner))
        why = format(", because its {} is another build, without machine code for this GPU",
                     base_name(finding.owner));
    }
    if (has_finding(slow.findings, FindingId::cache_cold) && was_spared_by_cache(fast, slow))
      why = ", because its cache did not have the code";
    if (has_finding(slow.findings, FindingId::cache_stale))
      why = ", because its cache had the code only from another driver";
    if (!causes.empty()) why = ", because its process saw " + listed(causes);
    lines.push_back(
        format("The slower start spent {} more compiling PTX{}.", human_time(compiling), why));
  } else if (!causes.empty()) {
    lines.push_back(format("The slower start's process saw {}.", listed(causes)));
  }
  lines.push_back(describe_grown_activity(slow, fast));
  if (compiling < threshold::worth_acting_on && slow.debugger.empty())
    lines.push_back(describe_grown_step(slow, fast));
  std::erase(lines, "");
  const bool adds_debugger = !slow.debugger.empty() && fast.debugger.empty();
  if (adds_debugger && !slow.sources.contains(trace::Source::loader)) {
    lines.push_back(
        format("The slower start ran under {}, whose own cost was not measured.", slow.debugger));
  } else if (adds_debugger) {
    const Nanos calls =
        std::max(Nanos{}, extra({Category::driver_init, Category::context, Category::module_load}));
    const Nanos own = extra({Category::debugger}) - slow.debugger_pauses;
    const Nanos program = extra({Category::program});
    const Nanos other = std::max(
        {time_in(slow, {Category::jit_compile}), compiling, program, slow.debugger_pauses});
    lines.push_back(
        format("{} {}: {} for its own start, {} for its stops at library loads, and {} in slower "
               "driver calls.",
               slow.debugger,
               own + calls > other ? "itself is the main cost" : "itself is not the main cost",
               human_time(std::max(Nanos{}, own - slow.debugger_stops)),
               human_time(slow.debugger_stops), human_time(calls)));
    if (slow.debugger_pauses > Nanos{}) {
      lines.push_back(format("It kept the program paused for {}, as at a breakpoint.",
                             human_time(slow.debugger_pauses)));
    } else if (program > own + calls) {
      lines.push_back(
          format("The program's own time grew by {}, which may be a pause at a breakpoint.",
                 human_time(program)));
    }
  }
  return lines;
}

void add_changing_input(Difference& difference) {
  if (std::ranges::any_of(difference.changes, [](const Change& change) {
        return change.what == fact::driver || change.what == fact::gpu ||
               change.what == fact::command;
      })) {
    return;
  }
  for (const Finding& finding : difference.after.findings) {
    const auto before = difference.before.cache_keys.find(finding.owner);
    const auto after = difference.after.cache_keys.find(finding.owner);
    if (finding.id != FindingId::jit || before == difference.before.cache_keys.end() ||
        after == difference.after.cache_keys.end() ||
        before->second.size() != after->second.size() || before->second == after->second ||
        !has_finding(difference.after.findings, FindingId::cache_cold) ||
        has_changed(difference, finding.owner)) {
      continue;
    }
    difference.findings.push_back(
        changing_input_finding(finding,
                               "The driver filed its code under another key in each run. Unless it "
                               "was rebuilt between them, it generates different PTX each time."));
  }
}

Findings findings_only_in(const Diagnosis& start, const Diagnosis& other) {
  Findings findings = start.findings;
  std::erase_if(findings, [&other](const Finding& finding) {
    return std::ranges::any_of(other.findings, [&finding](const Finding& same) {
      // The owner may be a cache's folder or a line, which moves while the cause stays.
      return same.id == finding.id &&
             (base_name(same.owner) == base_name(finding.owner) || same.title == finding.title);
    });
  });
  return findings;
}

}  // namespace

bool has_failed(const Diagnosis& diagnosis) {
  return !diagnosis.complete || diagnosis.outcome == StartOutcome::failed || diagnosis.unfinished ||
         has_failure(diagnosis.findings) ||
         (diagnosis.end_reason != StartupEnd::Reason::until &&
          (diagnosis.target.signal || diagnosis.target.status.value_or(0) != 0));
}

Difference find_difference(Diagnosis before, Diagnosis after) {
  Difference difference{std::move(before), std::move(after)};
  const Diagnosis& a = difference.before;
  const Diagnosis& b = difference.after;
  // Only samples show the frameworks' variables.
  const bool with_frameworks = a.runs_python && b.runs_python;
  difference.changes = changes_between(facts_of(a, with_frameworks), facts_of(b, with_frameworks));
  add_changed_files(difference);
  std::ranges::set_difference(a.libraries, b.libraries,
                              std::back_inserter(difference.libraries_removed));
  std::ranges::set_difference(b.libraries, a.libraries,
                              std::back_inserter(difference.libraries_added));
  difference.findings = findings_only_in(b, a);
  difference.gone_findings = findings_only_in(a, b);
  add_changing_input(difference);
  difference.explanation = explain(difference);
  return difference;
}

}  // namespace jitprobe::commands::diff
