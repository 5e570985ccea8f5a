// The tests' own reading of a container, which shares no code with the product's.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

template <class Number>
Number number_at(const char* address) {
  Number number{};
  std::memcpy(&number, address, sizeof number);
  return number;
}

struct FatBinaryEntry {
  uint16_t kind;
  uint32_t architecture;
  const char* payload;

  bool is_ptx() const { return kind == 1; }
  bool is_cubin() const { return kind == 2; }
};

// A container and each of its entries give the size of their header, and then that of the rest.
inline std::vector<FatBinaryEntry> entries_of(const char* container) {
  std::vector<FatBinaryEntry> entries;
  const char* entry = container + number_at<uint16_t>(container + 6);
  const char* end = entry + number_at<uint64_t>(container + 8);
  for (; entry < end; entry += number_at<uint32_t>(entry + 4) + number_at<uint64_t>(entry + 8))
    entries.push_back({number_at<uint16_t>(entry), number_at<uint32_t>(entry + 28),
                       entry + number_at<uint32_t>(entry + 4)});
  return entries;
}
