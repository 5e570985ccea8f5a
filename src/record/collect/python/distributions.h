// What pip installed into a site-packages, by its .dist-info and .egg-info folders.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace jitprobe::collect::python {

struct Requirement {
  std::string name;                 // In its canonical form, as are the extras.
  std::vector<std::string> extras;  // Those that it asks of that distribution.
  std::string only_for_extra;       // Of the distribution that has the requirement.
};

struct Distribution {
  std::string name;
  std::set<std::string, std::less<>> packages;  // Of those that were asked about.
  std::vector<Requirement> requirements;
};

// The form in which two spellings of a distribution's name are equal.
std::string canonical_name(std::string_view name);

// Those that hold one of the packages, and all that they require, since an import that is quick may
// go unseen. Each folder ends with a slash.
std::vector<Distribution> find_distributions(const std::set<std::string_view>& folders,
                                             const std::set<std::string_view>& packages);

// The first of `all` that requires the one with this name, also by asking for another's extra.
const Distribution* find_requirer(const std::vector<Distribution>& all, std::string_view name);

}  // namespace jitprobe::collect::python
