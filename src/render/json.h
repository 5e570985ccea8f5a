// What every JSON output shares.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "findings/finding.h"

namespace jitprobe::render {

using Json = nlohmann::ordered_json;

// An object with the "schema" and "kind" fields.
Json json_document(std::string_view kind);

Json findings_json(const analysis::Findings& findings);

// Bytes that are not UTF-8 become U+FFFD, and all else outside ASCII is escaped.
std::string dump(const Json& document);
std::string dump_line(const Json& value);

inline double microseconds(Nanos time) { return static_cast<double>(time.count()) / 1000; }

template <class Items, class Convert>
Json json_list(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

inline Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace jitprobe::render
