#pragma once

#include <functional>
#include <vector>

namespace jitprobe {

// What `convert` makes of each item, in their order. It may be a pointer to a member.
template <class Items, class Convert>
auto transformed(const Items& items, Convert convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert&, decltype(*items.begin())>>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(convert, item));
  return results;
}

}  // namespace jitprobe
