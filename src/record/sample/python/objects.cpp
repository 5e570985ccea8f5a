#include "record/sample/python/objects.h"

#include <algorithm>

#include "support/text.h"

namespace jitprobe::sample {
namespace {

// Each counts from the end of the object's header.
namespace type_field {
constexpr uint64_t name = 8;
constexpr uint64_t fixed_size = 16;
constexpr uint64_t flags = 152;
constexpr uint64_t members = 224;
constexpr uint64_t base = 240;
constexpr uint64_t dictionary_offset = 272;
}  // namespace type_field
constexpr uint64_t list_items = 8;
constexpr uint64_t set_mask = 16;
constexpr uint64_t set_table = 24;
constexpr uint64_t dictionary_keys = 16;
constexpr uint64_t dictionary_values = 24;

// As it is from 3.11 on. An index follows it, and then the entries.
struct DictionaryKeys {
  uint64_t references;
  uint8_t log2_size;
  uint8_t log2_index_bytes;
  uint8_t kind;
  uint32_t version;
  uint64_t unused_entries;
  uint64_t entries;
};

struct MemberDefinition {
  uint64_t name;
  uint64_t type;
  uint64_t offset;
  uint64_t flags;
  uint64_t description;
};

PythonKind kind_named(std::string_view name) {
  using enum PythonKind;
  constexpr auto kinds = std::to_array<std::pair<std::string_view, PythonKind>>({
      {"coroutine", coroutine},
      {"generator", coroutine},
      {"async_generator", coroutine},
      {"coroutine_wrapper", wrapper},
      {"async_generator_asend", wrapper},
      {"async_generator_athrow", wrapper},
      {"anext_awaitable", wrapper},
      {"_asyncio.FutureIter", wrapper},
      {"_asyncio.Task", task},
      {"_GatheringFuture", task_group},
      {"TaskGroup", task_group},
      {"list", list},
      {"set", set},
  });
  const auto* found = std::ranges::find(kinds, name, &decltype(kinds)::value_type::first);
  return found == kinds.end() ? other : found->second;
}

}  // namespace

std::string PythonObjects::name_at(uint64_t address) const {
  std::array<char, 32> letters{};
  memory_.read(address, letters.data(), letters.size() - 1);
  return letters.data();
}

std::optional<std::vector<uint64_t>> PythonObjects::words_at(uint64_t address,
                                                             uint64_t count) const {
  constexpr uint64_t most = 256;
  if (count > most) return std::nullopt;
  std::vector<uint64_t> words(count);
  const size_t size = count * sizeof(uint64_t);
  if (size != 0 && memory_.read(address, words.data(), size) != size) return std::nullopt;
  return words;
}

std::string PythonObjects::name_of_type(uint64_t type) const {
  return name_at(memory_.at(type + layout_.header_size() + type_field::name));
}

uint64_t PythonObjects::fixed_size_of_type(uint64_t type) const {
  return memory_.at(type + layout_.header_size() + type_field::fixed_size);
}

std::optional<uint64_t> PythonObjects::offset_of_member(uint64_t type,
                                                        std::string_view name) const {
  const uint64_t first = memory_.at(type + layout_.header_size() + type_field::members);
  for (uint64_t address = first;; address += sizeof(MemberDefinition)) {
    const auto member = memory_.at<MemberDefinition>(address);
    if (member.name == 0) return std::nullopt;
    if (name_at(member.name) == name) return member.offset;
  }
}

PythonKind PythonObjects::kind_of(uint64_t object) {
  constexpr size_t most_types = 4096;
  constexpr int most_bases = 8;
  const uint64_t type = object == 0 ? 0 : type_of(object);
  if (const auto known = kind_of_type_.find(type); known != kind_of_type_.end())
    return known->second;
  PythonKind kind = PythonKind::other;
  uint64_t base = type;
  for (int count = 0; base != 0 && kind == PythonKind::other && count < most_bases; ++count) {
    kind = kind_named(name_of_type(base));
    base = memory_.at(base + layout_.header_size() + type_field::base);
  }
  if (kind_of_type_.size() == most_types) kind_of_type_.clear();
  if (!memory_.is_exhausted()) kind_of_type_.emplace(type, kind);
  return kind;
}

std::optional<std::string> PythonObjects::text_of(uint64_t object) const {
  constexpr uint64_t longest = 4096;
  constexpr char32_t last_code_point = 0x10FFFF;
  const RemoteStructure text(memory_, object);
  // The bit fields `kind`, `compact` and `ascii` follow `interned`.
  const unsigned interned_bits = layout_.is_free_threaded && layout_.minor >= 14 ? 8 : 2;
  const uint32_t state = text.at<uint32_t>(layout_.text_state) >> interned_bits;
  const uint64_t width = state & 7U;
  const uint64_t length = text.at(layout_.text_length);
  if ((state & 8U) == 0 || (width != 1 && width != 2 && width != 4) || length > longest)
    return std::nullopt;

  const uint64_t further_fields = layout_.minor < 12 ? 24 : 16;  // Of PyCompactUnicodeObject.
  const uint64_t data = layout_.ascii_data + ((state & 16U) != 0 ? 0 : further_fields);
  const auto units = memory_.bytes_at(object + data, (length + 1) * width);
  if (!units) return std::nullopt;
  std::string bytes;
  for (size_t index = 0; index <= length; ++index) {
    char32_t point = 0;
    std::memcpy(&point, &(*units)[index * width], width);
    if ((point == 0) != (index == length) || point > last_code_point) return std::nullopt;
    // Python keeps the bytes of a file's name that are not UTF-8 as lone surrogates.
    const bool is_one_byte = point < 0x80 || (point >= 0xDC80 && point <= 0xDCFF);
    if (point != 0)
      bytes += is_one_byte ? std::string(1, static_cast<char>(point)) : utf8_of(point);
  }
  return bytes;
}

std::optional<std::string> PythonObjects::bytes_of(uint64_t object) const {
  constexpr uint64_t longest = uint64_t{8} << 20U;
  const uint64_t size = memory_.at(object + layout_.bytes_size);
  if (size > longest) return std::nullopt;
  // The zero at their end shows that even empty ones are there.
  auto bytes = memory_.bytes_at(object + layout_.bytes_data, size + 1);
  if (!bytes || bytes->back() != '\0') return std::nullopt;
  bytes->pop_back();
  return bytes;
}

std::optional<uint32_t> PythonObjects::number_of(uint64_t object) const {
  if (name_of_type(type_of(object)) != "int") return std::nullopt;
  // The count of its digits. From 3.12 on, three bits below it have the sign and flags.
  const uint64_t size = memory_.at(object + layout_.header_size());
  const uint64_t digits = layout_.minor < 12 ? size : (size & 2U) != 0 ? UINT64_MAX : size >> 3U;
  if (digits > 1) return std::nullopt;
  return digits == 0 ? 0 : memory_.at<uint32_t>(object + layout_.header_size() + sizeof size);
}

std::optional<std::vector<uint64_t>> PythonObjects::items_of(uint64_t container) {
  const RemoteStructure fields(memory_, container + layout_.header_size());
  if (kind_of(container) == PythonKind::list) return words_at(fields.at(list_items), fields.at(0));
  // A slot of a set is an item and its hash, which is -1 once the item has been removed.
  const auto slots = words_at(fields.at(set_table), (fields.at(set_mask) + 1) * 2);
  if (!slots) return std::nullopt;
  std::vector<uint64_t> items;
  for (size_t at = 0; at < slots->size(); at += 2) {
    if ((*slots)[at] != 0 && (*slots)[at + 1] != UINT64_MAX) items.push_back((*slots)[at]);
  }
  return items;
}

// For a dictionary that does not share its keys with others.
std::vector<uint64_t> PythonObjects::values_among_keys(uint64_t dictionary) const {
  constexpr uint8_t only_text_keys = 1;  // An entry is then a key and its value.
  const uint64_t address = memory_.at(dictionary + layout_.header_size() + dictionary_keys);
  const auto keys = memory_.at<DictionaryKeys>(address);
  if (layout_.minor < 11 || keys.kind != only_text_keys || keys.log2_index_bytes > 16) return {};
  const uint64_t first = address + sizeof keys + (uint64_t{1} << keys.log2_index_bytes);
  const auto entries = words_at(first, keys.entries * 2).value_or(std::vector<uint64_t>());
  std::vector<uint64_t> values;
  for (size_t at = 1; at < entries.size(); at += 2) values.push_back(entries[at]);
  return values;
}

// The values are mostly an array that may lie in the instance, hang from it, or hang from its
// dictionary. CPython's Objects/object_layout.md draws the cases.
std::vector<uint64_t> PythonObjects::attributes_of(uint64_t instance) const {
  constexpr uint64_t has_inline_values = 1U << 2U;
  const int minor = layout_.minor;
  const uint64_t type = type_of(instance);
  const uint64_t type_fields = type + layout_.header_size();
  const auto offset = memory_.at<int64_t>(type_fields + type_field::dictionary_offset);
  const int64_t managed_offset = layout_.is_free_threaded ? -8 : -24;
  const uint64_t dictionary =
      memory_.at(instance + static_cast<uint64_t>(offset > 0 ? offset : managed_offset));
  uint64_t values = 0;
  if (minor == 11 && offset < 0) values = memory_.at(instance - 32);
  if (minor == 12 && dictionary % 2 == 1) values = dictionary + 1;
  if (minor >= 13 && dictionary == 0 &&
      (memory_.at(type_fields + type_field::flags) & has_inline_values) != 0)
    values = instance + fixed_size_of_type(type);
  if (values == 0) values = memory_.at(dictionary + layout_.header_size() + dictionary_values);
  if (values == 0) return values_among_keys(dictionary);
  const uint64_t count = minor < 11 ? memory_.at(dictionary + layout_.header_size())
                                    : memory_.at<uint8_t>(minor < 13 ? values - 2 : values + 1);
  return words_at(minor < 13 ? values : values + 8, count).value_or(std::vector<uint64_t>());
}

}  // namespace jitprobe::sample
