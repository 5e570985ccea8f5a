// Writes a record as one line of JSON. A JSON library would allocate, which the probe must not.
#pragma once

#include <type_traits>

#include "support/utf8.h"
#include "support/views.h"
#include "trace/records.h"
#include "trace/trace.h"

namespace jitprobe::trace {

// File names are bytes and JSON is Unicode: byte B that is not UTF-8 is written as U+EF00 + B.
inline constexpr char32_t raw_byte_base = 0xEF00;

constexpr bool stands_for_raw_byte(char32_t value) {
  return value >= raw_byte_base + 0x80 && value <= raw_byte_base + 0xFF;
}

namespace detail {

template <class Out>
void encode_escape(Out& out, char32_t value) {
  constexpr Text hex = "0123456789abcdef";
  out.append("\\u");
  for (const unsigned shift : {12U, 8U, 4U, 0U}) out.append(Text(&hex[value >> shift & 0xFU], 1));
}

template <class Out>
void encode_value(Out& out, Text text) {
  out.append("\"");
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    size_t length = 1;
    if (point.length == 0 || stands_for_raw_byte(point.value)) {
      encode_escape(out, raw_byte_base + static_cast<uint8_t>(text[0]));
    } else if (point.value < 0x20 || point.value == '"' || point.value == '\\') {
      encode_escape(out, point.value);
    } else {
      length = point.length;
      out.append(first(text, length));
    }
    text.remove_prefix(length);
  }
  out.append("\"");
}

template <class Out>
void encode_value(Out& out, TextList list) {
  out.append("[");
  for (size_t i = 0; i < list.size(); ++i) {
    if (i != 0) out.append(",");
    encode_value(out, list[i]);
  }
  out.append("]");
}

template <class Out, class Value>
void encode_value(Out& out, Value value) {
  if constexpr (std::is_same_v<Value, bool>) {
    out.append(value ? "true" : "false");
  } else if constexpr (std::is_enum_v<Value>) {
    static constexpr auto names = names_of(Value{});
    encode_value(out, std::ranges::find(names, value, &Named<Value>::value)->name);
  } else if constexpr (std::is_same_v<Value, Nanos>) {
    append_number(out, value.count());
  } else {
    append_number(out, value);
  }
}

template <class Value>
bool is_left_out(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return false;
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else {
    return value == Value{};
  }
}

}  // namespace detail

template <class Out, class Record>
void encode(Out& out, const Record& record) {
  out.append(R"({"type":)");
  detail::encode_value(out, Record::type);
  Record::fields(record, [&out](Text key, const auto& value) {
    if (detail::is_left_out(value)) return;
    out.append(",\"");
    out.append(key);
    out.append("\":");
    detail::encode_value(out, value);
  });
  out.append("}\n");
}

}  // namespace jitprobe::trace
