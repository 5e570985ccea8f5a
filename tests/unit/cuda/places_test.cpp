#include <gtest/gtest.h>

#include <set>

#include "cuda/frameworks/knowledge.h"
#include "cuda/frameworks/variables.h"
#include "findings/advice/known_place.h"
#include "findings/catalogue.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::analysis {
namespace {

constexpr std::string_view good_place =
    "[[place]]\nstep = 's'\nframes = ['/a.py:f']\nversions = '1'\nsource = 'a.py'\n";

// Of a file that has a good place, and then this text.
std::string complaint_about(const std::string& text) {
  const std::string content = std::string(good_place) + text;
  const EmbeddedFile file{"new.toml", content};
  try {
    const Knowledge knowledge({&file, 1});
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::string complaint_about_place_with(std::string_view keys) {
  return complaint_about(format("{}{}", good_place, keys));
}

TEST(Places, AMalformedRowIsRejectedByFileAndNumber) {
  EXPECT_EQ(complaint_about_place_with(""), "");
  for (const auto& [keys, fault] : std::map<std::string_view, std::string_view>{
           {"fixx = 'a'", "'fixx' is not a known key"},
           {"fix = 'a'", "'finding' is missing"},
           {"finding = 'slow-gc'", "'fix' is missing"},
           {"role = 'compile'", "'framework' is missing"},
           {"role = 'compiling'", "'role' is not a known role"},
           {"role = 3", "'role' must be a string"},
           {"cacheable = 'yes'", "'cacheable' must be true or false"},
           {"framework = 'Tritn'", "'framework' names none that has a row"},
           {"finding = 'slow-gc'\nfix = 'a'\nlines = 'b'", "'lines' must be a list"},
           {"finding = 'slow-gc'\nfix = 'a'\nlines = [1]", "'lines' must hold only strings"}})
    EXPECT_EQ(complaint_about_place_with(keys), format("new.toml, place 2: {}", fault));
  EXPECT_EQ(complaint_about("[[place]]\nstep = 's'\nframes = ['/a.py:f']\nversions = '1'"),
            "new.toml, place 2: 'source' is missing");
  EXPECT_TRUE(complaint_about("[[place]]\nstep = 's'\nframes = ['f']\nversions = '1'\nsource = 'a'")
                  .starts_with("new.toml, place 2: 'frames' must be like"));
  EXPECT_EQ(complaint_about("[[framework]]\nname = 'a'\ncache = { folder = 'b' }"),
            "new.toml, framework 1, cache: 'folder' is not a known key");
  EXPECT_EQ(complaint_about("[[places]]"), "new.toml: 'places' is not a known key");
  EXPECT_TRUE(complaint_about("fix = ").starts_with("new.toml, line 6: "));
}

TEST(Places, EachAdvisesAFindingThatAsksForIt) {
  std::set<std::string_view> names{"", name_of(FindingId::runtime_compiler)};
  for (const FindingId id : all_finding_ids()) {
    if (type_of(id).activity_rule != nullptr) names.insert(name_of(id));
  }
  for (const Place& place : known_places())
    EXPECT_TRUE(names.contains(place.advice.finding))
        << place.origin << ": " << place.advice.finding;
}

TEST(Places, TheProbeKeepsJustTheVariablesThatTheRowsRead) {
  std::set<std::string> read;
  for (const Framework& framework : frameworks()) {
    const Framework::Cache& cache = framework.cache;
    for (const std::string_view each : {cache.variable, cache.home_variable, cache.extra_setting})
      read.emplace(first(each, each.find('=')));
    for (const Framework::Switch& each : cache.switches) read.emplace(each.variable);
  }
  for (const Place& place : known_places()) {
    if (place.role != Place::Role::autotune || place.framework->cache.tuning_files.empty())
      continue;
    Finding finding;
    take_advice(finding, place);
    for (const VariableChange& change : finding.fix.variables) read.insert(change.name);
  }
  read.erase("");
  EXPECT_EQ(join({read.begin(), read.end()}, " "), framework_variables);
}

TEST(Places, LinesBecomeTheVariablesAndArgumentsOfATrial) {
  Finding finding;
  take_advice(finding, Place{.frames = {"/tool/main.py:run"},
                             .advice = {.lines = {"export A=1", "export B=\"$B --b=2\"",
                                                  "--sizes '[1, 2]'", "--eager"}}});
  const Fix& fix = finding.fix;
  ASSERT_EQ(fix.variables.size(), 2U);
  EXPECT_EQ(fix.variables[0].value, "1");
  EXPECT_EQ(fix.variables[1].value, "--b=2");
  EXPECT_TRUE(fix.variables[1].is_added && !fix.variables[0].is_added);
  EXPECT_EQ(fix.overlay.arguments, (std::vector<std::string>{"--sizes", "[1, 2]", "--eager"}));
  EXPECT_EQ(fix.overlay.launcher, "tool");
}

}  // namespace
}  // namespace jitprobe::analysis
