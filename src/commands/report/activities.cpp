#include "commands/report/activities.h"

#include "support/python_package.h"
#include "support/text.h"

namespace jitprobe::commands::report {
namespace {

using namespace render;
using namespace analysis;
using namespace std::chrono_literals;

// A framework's compile goes by the framework's name, and has a bar of its own.
std::string label_of(const ActivityTotal& activity) {
  const bool is_named =
      activity.kind == ActivityKind::framework_compile && !activity.inside.empty();
  if (!is_named) return std::string(names_of(activity.kind).label);
  const auto framework = std::ranges::find(frameworks(), activity.inside, &Framework::name);
  return framework->label.empty() ? activity.inside + " compile" : std::string(framework->label);
}

// What tells most about an activity of this kind in a few columns.
std::string detail_of(const ActivityTotal& activity) {
  using enum ActivityKind;
  const ActivityKind kind = activity.kind;
  if (kind == container_create) return "";
  if (kind == image_pull) return activity.inside;
  if (kind == framework_compile && activity.stage != Stage::none)
    return std::string(names_of(activity.stage).label);
  // In a library without lines, the time spreads over many small functions.
  if (kind == compute && contains(base_name(activity.where), ".so"))
    return std::string(base_name(activity.where));
  // A package's name says more in a few columns than the middle of a path.
  const bool is_at_line = kind == compute || kind == gc || kind == cpu_wait ||
                          kind == graph_capture || kind == gpu_wait || kind == copy ||
                          kind == autotune;
  if (is_at_line && contains(activity.where, ".py:") && !python_package_of(activity.where).empty())
    return format("in {}", python_package_of(activity.where));
  const bool is_on_file = kind == file_read || kind == file_write;
  const bool is_known_by_inside = names_of(kind).category != Category::program || kind == import ||
                                  kind == bytecode || is_on_file || kind == unknown;
  if (is_known_by_inside && !is_on_file) return std::string(base_name(activity.inside));
  if (is_known_by_inside && !activity.inside.empty()) return short_place(activity.inside);
  return short_place(activity.where.empty() ? activity.inside : activity.where);
}

struct KindTotal {
  Bars::Bar bar;
  uint64_t bytes = 0;
  std::map<std::string, Nanos> details;
};

std::string remark_of(const KindTotal& total) {
  constexpr size_t most_shown = 2;
  std::vector<std::pair<std::string, Nanos>> details(total.details.begin(), total.details.end());
  std::ranges::stable_sort(details, std::greater{}, [](const auto& each) { return each.second; });
  std::vector<std::string> parts;
  for (const auto& [detail, time] : details) {
    if (parts.size() == most_shown || time < std::max<Nanos>(total.bar.time / 10, 10ms)) break;
    if (!detail.empty())
      parts.push_back(time >= total.bar.time / 10 * 9 ? detail
                                                      : format("{} {}", detail, human_time(time)));
  }
  if (total.bytes >= uint64_t{1} << 20U) parts.push_back(human_size(total.bytes));
  return join(parts, ", ");
}

}  // namespace

Bars activity_bars(const Diagnosis& diagnosis) {
  std::map<std::string, KindTotal> kinds;
  for (const ActivityTotal& activity : diagnosis.activities) {
    Bars::Bar bar{label_of(activity), activity.time, "", names_of(activity.kind).id};
    const bool is_own_time = !diagnosis.is_sampled && activity.kind == ActivityKind::unknown;
    if (is_own_time) {
      bar.label = names_of(Category::program).label;
      bar.category = names_of(Category::program).id;
    }
    if (activity.kind == ActivityKind::runtime_compile && !diagnosis.build_steps.empty())
      bar.label = "compilers";
    KindTotal& total = kinds[bar.label];
    bar.time += total.bar.time;
    total.bar = bar;
    total.bytes += activity.bytes;
    total.details[is_own_time ? "" : detail_of(activity)] += activity.time;
  }
  // On a page, the first fix has to fit on the same screen.
  Bars bars{.total = diagnosis.total, .most_shown = 3};
  for (auto& [label, total] : kinds) {
    total.bar.remark = remark_of(total);
    bars.bars.push_back(total.bar);
  }
  std::ranges::stable_sort(bars.bars, std::greater{}, &Bars::Bar::time);
  const auto small = std::ranges::find_if(bars.bars, [&](const Bars::Bar& bar) {
    return bar.time < std::max<Nanos>(diagnosis.total / 100, 500us);
  });
  Bars::Bar rest{"all the rest", {}, "", names_of(Category::program).id};
  for (auto bar = small; bar != bars.bars.end(); ++bar) rest.time += bar->time;
  bars.bars.erase(small, bars.bars.end());
  if (rest.time >= 500us) bars.bars.push_back(rest);
  return bars;
}

std::string describe_main_activity(const Activities& activities) {
  std::map<std::string, Nanos> times;
  for (const ActivityTotal& activity : activities) times[label_of(activity)] += activity.time;
  const auto main =
      std::ranges::max_element(times, {}, [](const auto& each) { return each.second; });
  return main == times.end() ? "" : format("{} {}", main->first, human_time(main->second));
}

Table activities_table(const Diagnosis& diagnosis) {
  Table table{"activity", "at the line", "in or on", number_column("seconds")};
  Activities shown = diagnosis.activities;
  std::erase_if(shown,
                [&](const ActivityTotal& each) { return each.time < diagnosis.total / 100; });
  // Rows that are otherwise alike may differ in this.
  const bool has_waits =
      std::ranges::any_of(shown, [](const ActivityTotal& each) { return !each.awaited.empty(); });
  if (has_waits) table.columns.emplace_back("done by");
  for (const ActivityTotal& activity : shown) {
    const bool has_stage =
        activity.kind == ActivityKind::framework_compile && activity.stage != Stage::none;
    table.rows.push_back({std::string(names_of(activity.kind).label), activity.where,
                          has_stage
                              ? format("{}, {}", activity.inside, names_of(activity.stage).label)
                              : activity.inside,
                          in_seconds(activity.time)});
    if (has_waits) table.rows.back().emplace_back(activity.awaited);
  }
  return table;
}

std::string describe_largest_activity(const Diagnosis& diagnosis) {
  const Bars bars = activity_bars(diagnosis);
  if (bars.bars.empty()) return "";
  const Bars::Bar& largest = bars.bars.front();
  std::string what = "went to " + largest.label;
  if (largest.category == names_of(ActivityKind::unknown).id) what = "is unexplained";
  if (largest.category == names_of(Category::program).id) what = "was the program's own time";
  if (largest.category == names_of(ActivityKind::jit_compile).id)
    what += ": the driver turned portable GPU code (PTX) into machine code for this GPU";
  if (largest.category == names_of(ActivityKind::context).id)
    what += ", which every CUDA program needs once for each GPU";
  return format("{}, {}, {}.",
                largest.time * 2 > diagnosis.total ? "Most of it" : "The largest part",
                human_time(largest.time), what);
}

std::string describe_last_activity(const Diagnosis& diagnosis) {
  if (!diagnosis.last_activity) return "";
  return format("For the last {} it was {}.", human_time(diagnosis.last_activity->time),
                describe_doing(*diagnosis.last_activity));
}

std::string describe_rest_of_run(const Diagnosis& diagnosis) {
  const RestOfRun& rest = diagnosis.rest_of_run;
  if (!diagnosis.is_sampled || rest.time < std::max<Nanos>(1s, diagnosis.total / 10)) return "";
  std::string text = format("It ran for {} more after start-up.", human_time(rest.time));
  if (rest.largest)
    text += format(" For {} of that it was {}.", human_time(rest.largest->time),
                   describe_doing(*rest.largest));
  if (diagnosis.end_reason == StartupEnd::Reason::last_event)
    text += " To count that as start-up, add --until exit.";
  return text;
}

Json activity_json(const ActivityTotal& activity) {
  Json json{{"kind", names_of(activity.kind).id},
            {"seconds", to_seconds(activity.time)},
            {"where", text_or_null(activity.where)},
            {"inside", text_or_null(activity.inside)}};
  if (activity.stage != Stage::none) json["stage"] = names_of(activity.stage).id;
  if (!activity.awaited.empty()) json["awaited"] = activity.awaited;
  if (activity.calls != 0) json["calls"] = activity.calls;
  if (activity.bytes != 0) json["bytes"] = activity.bytes;
  return json;
}

}  // namespace jitprobe::commands::report
