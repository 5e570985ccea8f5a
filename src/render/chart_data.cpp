#include "render/chart_data.h"

#include <algorithm>
#include <unordered_map>

#include "render/json.h"
#include "support/text.h"
#include "timeline/activities/kind.h"
#include "timeline/category.h"

namespace jitprobe::render {
namespace {

// A canvas has a largest size, and a script that runs a thousand commands has as many lanes.
constexpr size_t most_lanes = 60;
constexpr size_t deepest = 8;

// Each text is written once.
class Texts {
 public:
  size_t index_of(const std::string& text) {
    const auto [entry, is_new] = indexes_.try_emplace(text, indexes_.size());
    if (is_new) list_.push_back(printable(text));
    return entry->second;
  }
  const Json& list() const { return list_; }

 private:
  std::unordered_map<std::string, size_t> indexes_;
  Json list_ = Json::array();
};

// The overview and the busiest of the others, in their order.
std::vector<const Lane*> lanes_to_show(const Chart& chart) {
  std::vector<std::pair<Nanos, const Lane*>> busy;
  for (const Lane& lane : chart.lanes) {
    busy.emplace_back(Nanos{}, &lane);
    for (const ChartEvent& event : lane.events)
      busy.back().first += event.depth == 0 ? event.time : Nanos{};
  }
  busy.front().first = Nanos::max();
  std::ranges::sort(busy, std::greater{});
  std::vector<const Lane*> lanes(std::min(busy.size(), most_lanes));
  for (size_t index = 0; index < lanes.size(); ++index) lanes[index] = busy[index].second;
  std::ranges::sort(lanes);
  return lanes;
}

// A row for each depth, of five numbers an event: start, length, category, name and detail.
Json rows_of(const Lane& lane, Texts& texts, size_t most_rows) {
  Json rows = Json::array();
  for (const ChartEvent& event : lane.events) {
    if (event.depth >= most_rows) continue;
    while (rows.size() <= event.depth) rows.push_back(Json::array());
    Json& row = rows[event.depth];
    for (const Nanos time : {event.at, event.time}) row.push_back(time.count());
    for (const std::string& text : {std::string(event.category), event.name, event.detail})
      row.push_back(texts.index_of(text));
  }
  return rows;
}

}  // namespace

std::string chart_data(std::span<const Chart> charts) {
  Texts texts;
  Json data{{"labels", {{"nvtx", "NVTX range"}}}, {"starts", Json::array()}};
  for (const analysis::ActivityNames& kind : analysis::activity_kinds)
    data["labels"][std::string(kind.id)] = kind.label;
  for (const analysis::Category category : analysis::all_categories)
    data["labels"][std::string(names_of(category).id)] = names_of(category).label;
  for (const Chart& chart : charts) {
    if (chart.lanes.empty()) continue;
    Json lanes = Json::array();
    for (const Lane* lane : lanes_to_show(chart)) {
      lanes.push_back({{"process", printable(lane->process)},
                       {"name", lane->name},
                       {"rows", rows_of(*lane, texts, deepest)}});
    }
    const size_t left_out = chart.lanes.size() - lanes.size();
    data["starts"].push_back({{"startup", chart.startup.count()},
                              {"ending", chart.ending},
                              {"isUnfinished", chart.is_unfinished},
                              {"leftOut", left_out},
                              {"lanes", std::move(lanes)},
                              {"whyNoFlame", chart.why_no_flame},
                              {"flame", rows_of(chart.flame, texts, SIZE_MAX)}});
  }
  data["texts"] = texts.list();
  std::string out;
  for (const char c : dump_line(data)) out += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return out;
}

}  // namespace jitprobe::render
