// Why traces are read with RapidJSON, although reports are written with nlohmann/json: it times
// both on the lines of one trace. nlohmann/json gets its fastest mode, which builds nothing.
// usage: json_readers TRACE
#include <rapidjson/reader.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "os/clock.h"
#include "os/mapped_file.h"
#include "support/statistics.h"
#include "support/text.h"
namespace {

using namespace jitprobe;
bool accepted_by_rapidjson(std::string line) {
  rapidjson::BaseReaderHandler<> ignoring;
  rapidjson::InsituStringStream stream(line.data());
  return !rapidjson::Reader().Parse<rapidjson::kParseInsituFlag>(stream, ignoring).IsError();
}

template <class Parse>
Nanos time_to_parse(const std::vector<std::string>& lines, Parse parse) {
  const Nanos start = os::now();
  if (!std::ranges::all_of(lines, parse)) throw std::runtime_error("a line is no JSON");
  return os::now() - start;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::vector<std::string> lines = split(os::MappedFile(argv[1]).content(), '\n');
  Samples rapid;
  Samples nlohmanns;
  for (int round = 0; round < 9; ++round) {
    rapid.push_back(time_to_parse(lines, accepted_by_rapidjson));
    nlohmanns.push_back(
        time_to_parse(lines, [](const std::string& line) { return nlohmann::json::accept(line); }));
  }
  std::cout << format("RapidJSON {}, nlohmann/json {}\n", human_time(median(rapid)),
                      human_time(median(nlohmanns)));
}
