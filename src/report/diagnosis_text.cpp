#include <cmath>
#include <cstring>

#include "image/names.h"
#include "report/breakdown_text.h"
#include "report/diagnosis_report.h"
#include "report/prose.h"
#include "support/text.h"
#include "trace/thresholds.h"

namespace jitprobe::report {
namespace {

using namespace analysis;
using namespace std::chrono_literals;

std::string headline(const Diagnosis& diagnosis) {
  std::string program = diagnosis.command.empty() ? "The program" : diagnosis.command.front();
  if (diagnosis.job) program += format(" ({} ranks)", diagnosis.job->ranks.size());
  std::vector<std::string> gpus;
  gpus.reserve(diagnosis.gpus.size());
  for (const Gpu& gpu : diagnosis.gpus)
    gpus.push_back(format("{} ({})", gpu.name, image::sm_name(gpu.arch)));

  std::string_view phrase = has_failure(diagnosis.findings) ? "{} met a CUDA error in its first {}"
                                                            : "{} took {} to start";
  if (diagnosis.end_reason == StartupEnd::Reason::cut_short)
    phrase = "{} was still starting after {}";
  std::string text = format(fmt::runtime(phrase), program, human_time(diagnosis.total));
  if (!gpus.empty()) text += " on " + listed(gpus);
  if (diagnosis.avoidable >= threshold::worth_acting_on)
    text += format("; {} of it is avoidable", human_time(diagnosis.avoidable));
  return text + ".";
}

std::string main_owners(const LedgerRow& row) {
  constexpr size_t most_shown = 2;
  std::vector<std::string> names;
  for (const OwnerShare& share : row.owners) {
    if (names.size() == most_shown || share.time < std::max<Nanos>(row.time / 10, 10ms)) break;
    const bool is_all = share.time >= row.time / 100 * 95;
    names.push_back(printable(base_name(share.owner)) +
                    (is_all ? "" : " " + human_time(share.time)));
  }
  return join(names, ", ");
}

std::string ledger_line(const LedgerRow& row, Nanos total, const Style& style) {
  constexpr double full_bar = 20;
  const double share = total > Nanos{} ? to_seconds(row.time) / to_seconds(total) : 0;
  const long percent = std::lround(share * 100);
  std::string bar;
  for (long cell = std::lround(share * full_bar); cell > 0; --cell) bar += "█";
  const std::string owners = main_owners(row);
  std::string line =
      format("  {:<18}{:>8.3f} s", names_of(row.category).label, to_seconds(row.time));
  if (percent != 0 || !owners.empty()) line += format(" {:>3}%", percent);
  if (!bar.empty()) line += " " + style.accent(bar);
  if (!owners.empty()) line += "  " + owners;
  return line + '\n';
}

std::string ledger_text(const Diagnosis& diagnosis, const Style& style) {
  std::vector<LedgerRow> rows = diagnosis.ledger;
  std::erase_if(rows, [](const LedgerRow& row) {
    return row.time < 500us && row.category != Category::program;
  });
  std::ranges::stable_sort(rows, {}, [](const LedgerRow& row) {
    return std::pair(std::max(row.category, Category::debugger), -row.time);
  });
  std::string out;
  for (const LedgerRow& row : rows) out += ledger_line(row, diagnosis.total, style);
  return out;
}

std::string interruption_text(const Diagnosis& diagnosis) {
  const TargetEnd& target = diagnosis.target;
  const bool abrupt =
      target.timed_out || (target.signal && diagnosis.end_reason != StartupEnd::Reason::until);
  if (diagnosis.still_running.empty() && !abrupt) return "";
  std::string event = target.status ? "It exited" : "The trace ends";
  if (target.signal)
    event = format("It was ended by signal {} ({})", *target.signal, strsignal(*target.signal));
  if (target.timed_out) event = "It timed out";
  std::vector<std::string> running;
  running.reserve(diagnosis.still_running.size());
  for (const Episode& episode : diagnosis.still_running)
    running.push_back(format("{} ({})", episode.description, human_time(episode.time)));
  return paragraph(
      "", format("{} {}.", event,
                 running.empty() ? "outside any library load or driver call that jitprobe watches"
                                 : "while " + listed(running)));
}

std::string stalls_text(std::vector<Episode> stalls) {
  constexpr size_t most_shown = 5;
  if (stalls.empty()) return "";
  const size_t count = stalls.size();
  std::ranges::stable_sort(stalls, std::greater{}, &Episode::time);
  stalls.resize(std::min(count, most_shown));
  std::ranges::stable_sort(stalls, {}, &Episode::at);
  std::string out =
      count > most_shown ? format("The longest of {} later stalls:\n", count) : "Later stalls:\n";
  for (const Episode& stall : stalls) {
    out += format("  at {}: {}{}, {}\n", human_time(stall.at), printable(stall.description),
                  stall.api.empty() ? "" : " in " + printable(stall.api), human_time(stall.time));
  }
  return out;
}

std::string sentences_text(const std::vector<std::string>& sentences) {
  return sentences.empty() ? "" : paragraph("", join(sentences, " "));
}

std::string_view verdict(const Diagnosis& diagnosis) {
  if (diagnosis.jit == JitStatus::unknown)
    return "Whether the driver compiled any PTX is unknown.\n";
  if (diagnosis.jit == JitStatus::no_cuda) return "No CUDA call was seen.\n";
  if (diagnosis.jit == JitStatus::seen || has_failure(diagnosis.findings)) return "";
  if (diagnosis.complete && !diagnosis.findings.empty()) return "No JIT.\n";
  return diagnosis.complete ? "No JIT, nothing to fix.\n" : "No JIT so far.\n";
}

}  // namespace

std::string to_text(const Diagnosis& diagnosis, const Style& style) {
  std::vector<std::string> blocks{
      style.bold(printable(headline(diagnosis))) + '\n' +
          sentences_text(describe_spread(diagnosis)) + interruption_text(diagnosis),
      ledger_text(diagnosis, style),
      sentences_text(describe_own_time(diagnosis)),
      phases_text(diagnosis, style),
      requests_text(diagnosis, style),
      std::string(verdict(diagnosis)) + findings_text(diagnosis.findings, style),
      stalls_text(diagnosis.later_stalls),
      (diagnosis.complete ? "" : style.warning("This report is incomplete.") + '\n') +
          notes_text(diagnosis.notes, style)};
  return blocks_text(std::move(blocks));
}

}  // namespace jitprobe::report
