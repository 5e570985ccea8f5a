#include "trace/decode.h"

#include <nlohmann/json.hpp>

#include <utility>

#include "jitprobe/contract.h"
#include "trace/encode.h"

namespace jitprobe::trace {
namespace {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;
struct Unusable {};
using Value = std::variant<Unusable, bool, int64_t, uint64_t, std::string, Strings>;

std::string with_raw_bytes(std::string text) {
  if (text.find('\xEE') == std::string::npos) return text;
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const CodePoint point = first_code_point(rest);
    const size_t length = std::max<size_t>(point.length, 1);
    if (stands_for_raw_byte(point.value)) {
      bytes += static_cast<char>(point.value - raw_byte_base);
    } else {
      bytes += first(rest, length);
    }
    rest.remove_prefix(length);
  }
  return bytes;
}

// Collects the members of a flat object. Building a DOM for each line would take twice as long.
class FlatObject {
 public:
  explicit FlatObject(std::string_view line) {
    members_.reserve(16);
    valid_ = Json::sax_parse(line, this);
  }

  bool is_valid() const { return valid_; }

  const Value* find(Text key) const {
    for (const auto& [name, value] : members_) {
      if (name == key) return &value;
    }
    return nullptr;
  }

  bool has_type(Text type) const {
    const auto* name = std::get_if<std::string>(find("type"));
    return name != nullptr && *name == type;
  }

  // The SAX interface. Returning false ends the parse.
  bool null() { return set(Unusable{}); }
  bool boolean(bool value) { return set(value); }
  bool number_integer(int64_t value) { return set(value); }
  bool number_unsigned(uint64_t value) { return set(value); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return set(Unusable{}); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool string(std::string& text) {
    if (depth_ != 2) return set(with_raw_bytes(text));
    std::get<Strings>(members_.back().second).push_back(with_raw_bytes(text));
    return true;
  }
  bool key(std::string& name) {
    members_.emplace_back(name, Unusable{});
    return true;
  }
  bool start_object(size_t /*size*/) { return depth_++ == 0; }
  bool start_array(size_t /*size*/) { return set(Strings{}) && ++depth_ == 2; }
  static bool end_object() { return true; }
  bool end_array() { return --depth_ == 1; }
  static bool parse_error(size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

 private:
  template <class Kind>
  bool set(Kind value) {
    if (depth_ != 1) return false;
    members_.back().second.emplace<Kind>(std::move(value));
    return true;
  }

  std::vector<std::pair<std::string, Value>> members_;
  int depth_ = 0;
  bool valid_ = false;
};

template <class Field>
bool assign(const Value& value, Field& field, TextPool& pool) {
  if constexpr (std::is_same_v<Field, Text> || std::is_same_v<Field, TextList>) {
    using Kind = std::conditional_t<std::is_same_v<Field, Text>, std::string, Strings>;
    if (!std::holds_alternative<Kind>(value)) return false;
    field = pool.keep(std::get<Kind>(value));
  } else if constexpr (std::is_same_v<Field, bool>) {
    if (!std::holds_alternative<bool>(value)) return false;
    field = std::get<bool>(value);
  } else if constexpr (std::is_enum_v<Field>) {
    constexpr auto names = names_of(Field{});
    const auto* name = std::get_if<std::string>(&value);
    const auto* found = name == nullptr ? names.end() : std::ranges::find(names, *name);
    if (found == names.end()) return false;
    field = static_cast<Field>(found - names.begin());
  } else if constexpr (std::is_same_v<Field, Nanos>) {
    // The bound keeps the sum of two times from overflowing.
    const auto* count = std::get_if<uint64_t>(&value);
    if (count == nullptr || *count >= uint64_t{1} << 62U) return false;
    field = Nanos(*count);
  } else {
    const auto take = [&field](const auto* number) {
      if (number == nullptr || !std::in_range<Field>(*number)) return false;
      field = static_cast<Field>(*number);
      return true;
    };
    return take(std::get_if<uint64_t>(&value)) || take(std::get_if<int64_t>(&value));
  }
  return true;
}

template <class Kind>
std::optional<Kind> decode_as(const FlatObject& object, TextPool& pool) {
  Kind record{};
  bool valid = object.is_valid();
  Kind::fields(record, [&](Text key, auto& field) {
    const Value* value = object.find(key);
    valid = valid && (value == nullptr || assign(*value, field, pool));
  });
  return valid ? std::optional(record) : std::nullopt;
}

template <size_t index = 0>
std::optional<Record> decode_by_type(const FlatObject& object, TextPool& pool) {
  if constexpr (index == std::variant_size_v<Record>) {
    return std::nullopt;
  } else {
    using Kind = std::variant_alternative_t<index, Record>;
    if (object.has_type(Kind::type)) return decode_as<Kind>(object, pool);
    return decode_by_type<index + 1>(object, pool);
  }
}

}  // namespace

std::optional<Header> decode_header(std::string_view line, TextPool& pool) {
  const FlatObject object(line);
  const Value* version = object.find("version");
  Header header;
  if (!object.has_type(Header::type) || version == nullptr ||
      !assign(*version, header.version, pool) || header.version < 1) {
    return std::nullopt;
  }
  return header.version > trace_format_version ? header : decode_as<Header>(object, pool);
}

std::optional<Record> decode_record(std::string_view line, TextPool& pool) {
  return decode_by_type(FlatObject(line), pool);
}

}  // namespace jitprobe::trace
