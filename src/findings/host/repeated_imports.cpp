#include "findings/advice/known_place.h"
#include "findings/catalogue.h"
#include "findings/sampled_start.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

// The processes of one role.
struct Repeaters {
  const ProcessRole* role;
  PathPart imports;
  size_t count = 0;
  size_t rounds = 0;  // How many times the start waited for some of them.
  const Place* place = nullptr;
};

Repeaters describe_repeaters(const Timeline& timeline, const PathPart& imports) {
  const int pid = imports.segments().front()->pid;
  Repeaters repeaters{&timeline.sampling.roles.at(pid), imports};
  const ProcessRole& role = *repeaters.role;
  std::set<Nanos> starts;
  for (const auto& [other_pid, other] : timeline.sampling.roles) {
    if (other.name == role.name && other.start < imports.segments().back()->end)
      starts.insert(other.start + Nanos(++repeaters.count));
  }
  // Those that start before the one on the path is halfway through run beside it.
  const Nanos half = imports.split_by(&Segment::pid).front().time() / 2;
  Nanos round_ends{};
  for (const Nanos start : starts) {
    if (start < round_ends) continue;
    ++repeaters.rounds;
    round_ends = start + half;
  }
  for (const Place& place : known_places()) {
    if (repeaters.place == nullptr && role.place != nullptr && place.frames == role.place->frames &&
        suits(timeline, place, FindingId::repeated_imports, pid))
      repeaters.place = &place;
  }
  return repeaters;
}

std::string describe(const Repeaters& each) {
  const std::string time = human_time(each.imports.time());
  if (each.count == 1) return format("{} ({})", each.role->in_a_sentence(), time);
  const std::string order = each.rounds == 1            ? "side by side"
                            : each.rounds == each.count ? "one after another"
                                                        : format("in {} rounds", each.rounds);
  const std::string who = each.role->is_noun
                              ? counted(each.count, each.role->name)
                              : format("{} processes of {}", each.count, each.role->name);
  return format("{}, {} ({})", who, order, time);
}

constexpr const char* always_fork = R"(
choose = module.BaseContext.get_context
def get_context(self, method=None):
    if method in ("spawn", "forkserver"):
        note_line()
        method = "fork"
    return choose(self, method)
module.BaseContext.get_context = get_context
module._default_context._default_context = module._concrete_contexts["fork"]
)";

Fix advise_by_start(const ProcessRole& role, bool is_own_program) {
  if (!is_own_program) {
    return {.advice =
                "no setting of this program is known to spare them. Look in its options for "
                "one that forks its workers, or does without them.",
            .risk = "none."};
  }
  if (!role.is_spawned) {
    return {.advice =
                "do that work in a process that has the imports already, or keep the heavy "
                "imports out of the one that only launches the others.",
            .risk = "the steps then share one process, and its memory and its crashes."};
  }
  return {
      .advice =
          "have multiprocessing fork them from a process that has the imports. If they use no "
          "CUDA, its start method \"fork\" does that. If they do, use \"forkserver\", and name "
          "the modules in set_forkserver_preload, which imports them once more in all.",
      .risk = "a forked child has no threads of its parent, and may hang on a lock that one held.",
      .overlay = {.python = always_fork,
                  .after_import = "multiprocessing.context",
                  .advice =
                      "have multiprocessing fork them. Where the program names a start method, "
                      "name \"fork\". If it names none, add:",
                  .commands = {"multiprocessing.set_start_method(\"fork\")"}}};
}

Findings find_repeated_imports(const SampledStart& start) {
  const PathPart again = start.path.only(&Segment::is_repeated);
  if (!start.matters(again)) return {};
  std::vector<Repeaters> groups;
  for (const PathPart& imports : again.split_by(
           [&](const Segment& each) { return start.timeline.sampling.roles.at(each.pid).name; })) {
    if (imports.time() >= again.time() / 10)
      groups.push_back(describe_repeaters(start.timeline, imports));
  }
  if (groups.empty())
    groups.push_back(describe_repeaters(start.timeline, again.split_by(&Segment::pid).front()));
  const auto advised = std::ranges::find_if(groups, &Repeaters::place);
  const Repeaters main = advised == groups.end() ? groups.front() : *advised;
  std::ranges::sort(groups, {}, [](const Repeaters& each) { return each.role->start; });
  std::vector<std::string> parts(groups.size());
  std::ranges::transform(groups, parts.begin(), describe);
  const std::string package = again.only(ActivityKind::import).time() == Nanos{}
                                  ? ""
                                  : again.only(ActivityKind::import).inside();
  const bool is_own_program = std::ranges::any_of(start.path.segments(), [&](const Segment* each) {
    return start.timeline.sampling.stacks[each->where].own != 0;
  });
  Finding finding{.id = FindingId::repeated_imports,
                  .kind = is_own_program ? Finding::Kind::cost : Finding::Kind::needed,
                  .owner = main.role->name,
                  .title = "new processes import the same modules again",
                  .evidence = format("After the first process had imported {}, so did {}{}.",
                                     package.empty() ? "them" : package + " and more",
                                     listed(parts), groups.size() > 1 ? ", in turn" : ""),
                  .fix = advise_by_start(*main.role, is_own_program)};
  for (const Segment* segment : again.segments())
    finding.intervals.push_back({segment->start, segment->end});
  if (main.place == nullptr) return {finding};
  take_advice(finding, *main.place);
  std::vector<std::string> unspared;
  for (const Repeaters& each : groups) {
    if (each.place == nullptr) unspared.push_back(each.role->in_a_sentence());
    if (each.place != nullptr && each.place->advice.lines != main.place->advice.lines)
      finding.fix.alternative += format("For the {}, {} ", each.role->name, each.place->advice.fix);
  }
  if (!unspared.empty())
    finding.fix.alternative += format("That does not spare {}.", listed(unspared));
  return {finding};
}

}  // namespace

const FindingType catalogue::repeated_imports{
    .name = "repeated-imports",
    .meaning =
        "The start waited while new Python processes, such as spawned workers, imported what an "
        "earlier one had imported already.",
    .advice =
        "Fork them from a process that has the imports. The finding names the switch, if there is "
        "one.",
    .activity_rule = find_repeated_imports};

}  // namespace jitprobe::analysis
