#include "trace/decode.h"

#include <rapidjson/reader.h>

#include <utility>

#include "jitprobe/contract.h"
#include "trace/encode.h"

namespace jitprobe::trace {
namespace {

using Texts = std::vector<Text>;
struct Unusable {};
using Value = std::variant<Unusable, bool, int64_t, uint64_t, Text, Texts>;

Text keep_with_raw_bytes(Text text, TextPool& pool) {
  if (text.find('\xEE') == Text::npos) return pool.keep(text);
  std::string bytes;
  for (Text rest = text; !rest.empty();) {
    const CodePoint point = first_code_point(rest);
    const size_t length = std::max<size_t>(point.length, 1);
    if (stands_for_raw_byte(point.value)) {
      bytes += static_cast<char>(point.value - raw_byte_base);
    } else {
      bytes += first(rest, length);
    }
    rest.remove_prefix(length);
  }
  return pool.keep(bytes);
}

// Collects the members of a flat object. RapidJSON reads it in place, several times as fast as
// nlohmann/json, which the reports use.
class FlatObject : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, FlatObject> {
 public:
  explicit FlatObject(std::string_view line) : text_(line) {
    members_.reserve(16);
    rapidjson::InsituStringStream stream(text_.data());
    valid_ = !rapidjson::Reader().Parse<rapidjson::kParseInsituFlag>(stream, *this).IsError() &&
             stream.Tell() == text_.size();
  }

  bool is_valid() const { return valid_; }

  const Value* find(Text key) const {
    for (const auto& [name, value] : members_) {
      if (name == key) return &value;
    }
    return nullptr;
  }

  bool has_type(Text type) const {
    const auto* name = std::get_if<Text>(find("type"));
    return name != nullptr && *name == type;
  }

  // The parser's interface. Returning false ends the parse.
  // NOLINTBEGIN(readability-identifier-naming)
  bool Default() { return set(Unusable{}); }
  bool Bool(bool value) { return set(value); }
  bool Int(int value) { return Int64(value); }
  bool Uint(unsigned value) { return Uint64(value); }
  bool Int64(int64_t value) { return set(value); }
  bool Uint64(uint64_t value) { return set(value); }
  bool String(const char* text, size_t size, bool /*copy*/) {
    if (depth_ != 2) return set(Text(text, size));
    std::get<Texts>(members_.back().second).emplace_back(text, size);
    return true;
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    members_.emplace_back(Text(text, size), Unusable{});
    return true;
  }
  bool StartObject() { return depth_++ == 0; }
  bool StartArray() { return set(Texts{}) && ++depth_ == 2; }
  static bool EndObject(size_t /*size*/) { return true; }
  bool EndArray(size_t /*size*/) { return --depth_ == 1; }
  // NOLINTEND(readability-identifier-naming)

 private:
  template <class Kind>
  bool set(Kind value) {
    if (depth_ != 1) return false;
    members_.back().second.emplace<Kind>(std::move(value));
    return true;
  }

  std::string text_;
  std::vector<std::pair<Text, Value>> members_;
  int depth_ = 0;
  bool valid_ = false;
};

template <class Field>
bool assign(const Value& value, Field& field, TextPool& pool) {
  if constexpr (std::is_same_v<Field, Text>) {
    if (!std::holds_alternative<Text>(value)) return false;
    field = keep_with_raw_bytes(std::get<Text>(value), pool);
  } else if constexpr (std::is_same_v<Field, TextList>) {
    if (!std::holds_alternative<Texts>(value)) return false;
    Texts texts = std::get<Texts>(value);
    for (Text& text : texts) text = keep_with_raw_bytes(text, pool);
    field = pool.keep_list(std::move(texts));
  } else if constexpr (std::is_same_v<Field, bool>) {
    if (!std::holds_alternative<bool>(value)) return false;
    field = std::get<bool>(value);
  } else if constexpr (std::is_enum_v<Field>) {
    constexpr auto names = names_of(Field{});
    const auto* name = std::get_if<Text>(&value);
    const auto* found =
        name == nullptr ? names.end() : std::ranges::find(names, *name, &Named<Field>::name);
    if (found == names.end()) return false;
    field = found->value;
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
  consume(line, "\xEF\xBB\xBF");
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
