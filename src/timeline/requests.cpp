#include "timeline/requests.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "trace/thresholds.h"

namespace jitprobe::analysis {
namespace {

template <class Key>
const Key& largest(const std::map<Key, Nanos>& times) {
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

struct Spending {
  Nanos total{};
  std::map<Category, Nanos> by_category;
  std::map<Category, std::map<Text, Nanos>> by_owner;
};

}  // namespace

const trace::Span* request_behind(const Timeline& timeline, const Work& work) {
  // What the driver does within a call, such as loading its compiler, is that call's doing. But a
  // constructor asks for itself.
  const trace::Span* found = nullptr;
  for (const Work* each = &work;; each = &timeline.works[*each->parent]) {
    if (!each->span->api_file.empty()) found = each->span;
    if (!each->parent || is_driver_call(each->activity) || is_runtime_compile(each->activity))
      return found;
  }
}

std::vector<Request> find_requests(const Timeline& timeline, const Ledger& ledger) {
  std::map<std::tuple<Text, Text, Text>, Spending> spending;
  for (size_t index = 0; index < timeline.works.size(); ++index) {
    const Work& work = timeline.works[index];
    const Category category = category_of(timeline, work);
    const trace::Span* span =
        category < Category::debugger ? request_behind(timeline, work) : nullptr;
    if (span == nullptr) continue;
    Spending& own = spending[{span->api, span->api_file, span->asker}];
    own.total += ledger.charged[index];
    own.by_category[category] += ledger.charged[index];
    own.by_owner[category][work.owner] += ledger.charged[index];
  }
  std::vector<Request> requests;
  for (const auto& [key, own] : spending) {
    if (own.total < threshold::later_stall) continue;
    const auto& [api, library, caller] = key;
    const Category category = largest(own.by_category);
    requests.push_back({std::string(api), std::string(library), std::string(caller), own.total,
                        category, std::string(largest(own.by_owner.at(category)))});
  }
  std::ranges::stable_sort(requests, std::greater{}, &Request::time);
  return requests;
}

}  // namespace jitprobe::analysis
