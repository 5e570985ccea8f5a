#include "probe/common/symbols.h"

#include <algorithm>

#include "probe/common/handle_table.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

using IndexRange = std::pair<uint32_t, uint32_t>;

class GnuHashTable {
 public:
  explicit GnuHashTable(const uint32_t* words)
      : buckets_(words + 4 + words[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t)), words[0]),
        first_hashed_(words[1]) {}

  IndexRange chain_for(std::string_view name) const {
    return buckets_.empty() ? IndexRange() : chain_from(buckets_[hash_of(name) % buckets_.size()]);
  }

  uint32_t first_hashed() const { return first_hashed_; }

  uint32_t symbol_count() const {
    if (buckets_.empty()) return first_hashed_;
    return std::max(first_hashed_, chain_from(*std::ranges::max_element(buckets_)).second);
  }

 private:
  IndexRange chain_from(uint32_t begin) const {
    if (begin == 0) return {};
    const uint32_t* chains = buckets_.data() + buckets_.size();
    uint32_t last = begin;
    while ((chains[last - first_hashed_] & 1U) == 0) ++last;
    return {begin, last + 1};
  }

  std::span<const uint32_t> buckets_;
  uint32_t first_hashed_;
};

template <class Item>
const Item* table_of(const LoadedObject& object, ElfW(Sxword) tag) {
  return static_cast<const Item*>(dynamic_table(object, tag));
}

uint32_t count_symbols(const LoadedObject& object) {
  if (object.symbol_count != 0) return object.symbol_count;
  if (const auto* table = table_of<uint32_t>(object, DT_GNU_HASH)) {
    object.symbol_count = GnuHashTable(table).symbol_count();
  } else if (const auto* old_table = table_of<uint32_t>(object, DT_HASH)) {
    object.symbol_count = old_table[1];
  }
  return object.symbol_count;
}

}  // namespace

ElfW(Dyn) * dynamic_entry(const LoadedObject& object, ElfW(Sxword) tag) {
  for (ElfW(Dyn)* entry = object.dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry;
  }
  return nullptr;
}

const void* dynamic_table(const LoadedObject& object, ElfW(Sxword) tag) {
  const ElfW(Dyn)* entry = dynamic_entry(object, tag);
  if (entry == nullptr) return nullptr;
  // The loader has already added the load address to these entries, unless they are read-only.
  return reinterpret_cast<const void*>(entry->d_un.d_ptr +
                                       (object.dynamic_section_is_writable ? 0 : object.base));
}

std::span<const ElfW(Rela)> symbol_relocations(const LoadedObject& object) {
  const auto* table = table_of<ElfW(Rela)>(object, DT_RELA);
  const ElfW(Dyn)* size = dynamic_entry(object, DT_RELASZ);
  if (table == nullptr || size == nullptr) return {};
  const ElfW(Dyn)* relative = dynamic_entry(object, DT_RELACOUNT);
  const std::span all(table, size->d_un.d_val / sizeof(ElfW(Rela)));
  return all.subspan(relative == nullptr ? 0 : std::min<size_t>(relative->d_un.d_val, all.size()));
}

std::span<const ElfW(Rela)> plt_relocations(const LoadedObject& object) {
  const auto* table = table_of<ElfW(Rela)>(object, DT_JMPREL);
  const ElfW(Dyn)* size = dynamic_entry(object, DT_PLTRELSZ);
  if (table == nullptr || size == nullptr) return {};
  return {table, size->d_un.d_val / sizeof(ElfW(Rela))};
}

std::span<const ElfW(Sym)> symbols_of(const LoadedObject& object) {
  const auto* table = table_of<ElfW(Sym)>(object, DT_SYMTAB);
  return {table, table == nullptr ? 0 : count_symbols(object)};
}

std::span<const ElfW(Sym)> imported_symbols(const LoadedObject& object) {
  const auto* table = table_of<ElfW(Sym)>(object, DT_SYMTAB);
  const auto* hashes = table_of<uint32_t>(object, DT_GNU_HASH);
  if (table == nullptr || hashes == nullptr) return symbols_of(object);
  return {table, GnuHashTable(hashes).first_hashed()};
}

const ElfW(Sym) * find_definition(const LoadedObject& object, std::string_view name) {
  const auto* symbols = table_of<ElfW(Sym)>(object, DT_SYMTAB);
  const auto* strings = table_of<char>(object, DT_STRTAB);
  if (symbols == nullptr || strings == nullptr) return nullptr;
  const auto* hashes = table_of<uint32_t>(object, DT_GNU_HASH);
  const auto [begin, end] = hashes != nullptr ? GnuHashTable(hashes).chain_for(name)
                                              : IndexRange(0, count_symbols(object));
  for (const ElfW(Sym) & symbol : std::span(symbols + begin, end - begin)) {
    if (symbol.st_shndx != SHN_UNDEF && strings + symbol.st_name == name) return &symbol;
  }
  return nullptr;
}

std::string_view function_holding(const LoadedObject& object, uintptr_t address) {
  const auto* strings = table_of<char>(object, DT_STRTAB);
  if (strings == nullptr) return {};
  const std::span symbols = symbols_of(object);
  const auto holds = [offset = address - object.base](const ElfW(Sym) & symbol) {
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
           offset - symbol.st_value < symbol.st_size;
  };
  // Eager loading asks about the same few addresses thousands of times. The answer is checked,
  // since another library may have been loaded there.
  static HandleTable index_after;
  size_t index = index_after.get(address);
  if (index-- == 0) {
    index = static_cast<size_t>(std::ranges::find_if(symbols, holds) - symbols.begin());
    index_after.put(address, index + 1);
  }
  return index < symbols.size() && holds(symbols[index]) ? strings + symbols[index].st_name : "";
}

}  // namespace jitprobe::probe
