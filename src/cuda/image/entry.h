// What a piece of device code is and which GPU it was built for. Free of allocation, because the
// probe describes images with these types too.
#pragma once

#include <compare>
#include <cstdint>

#include "support/views.h"

namespace jitprobe::image {

// A compute capability, such as 9.0, with nvcc's optional suffix.
struct Arch {
  enum class Suffix : uint8_t { none, family, specific };

  int number = 0;  // 90 for 9.0.
  Suffix suffix = Suffix::none;

  constexpr int major_version() const { return number / 10; }
  constexpr int minor_version() const { return number % 10; }
  auto operator<=>(const Arch&) const = default;
};

struct PtxVersion {
  int major_version = 0;
  int minor_version = 0;

  auto operator<=>(const PtxVersion&) const = default;
};

enum class CodeKind : uint8_t { cubin, ptx, lto_ir, other };

struct Entry {
  CodeKind kind = CodeKind::other;
  Arch arch;
  PtxVersion ptx_version;  // Of PTX only.

  auto operator<=>(const Entry&) const = default;
};

// Removes "90" or "90a" from the start of `text`.
inline std::optional<Arch> consume_arch(std::string_view& text) {
  const auto number = consume_number<uint16_t>(text);
  if (!number) return std::nullopt;
  if (consume(text, "a")) return Arch{*number, Arch::Suffix::specific};
  if (consume(text, "f")) return Arch{*number, Arch::Suffix::family};
  return Arch{*number};
}

// Removes "8.7" from the start of `text`.
inline std::optional<PtxVersion> consume_ptx_version(std::string_view& text) {
  const auto major_version = consume_number<uint16_t>(text);
  if (!major_version || !consume(text, ".")) return std::nullopt;
  const auto minor_version = consume_number<uint16_t>(text);
  if (!minor_version) return std::nullopt;
  return PtxVersion{*major_version, *minor_version};
}

inline constexpr std::array<std::string_view, 4> code_kind_prefixes{"sm_", "compute_", "lto_",
                                                                    "other_"};

template <class Text>
void append_arch(Text& out, Arch arch) {
  append_number(out, arch.number);
  if (arch.suffix == Arch::Suffix::specific) out.append("a");
  if (arch.suffix == Arch::Suffix::family) out.append("f");
}

template <class Text>
void append_ptx_version(Text& out, PtxVersion version) {
  append_number(out, version.major_version);
  out.append(".");
  append_number(out, version.minor_version);
}

// An entry as traces spell it: "sm_90a", "compute_80@8.7" or "lto_90".
template <class Text>
void append_entry(Text& out, const Entry& entry) {
  out.append(code_kind_prefixes[static_cast<size_t>(entry.kind)]);
  append_arch(out, entry.arch);
  if (entry.kind != CodeKind::ptx) return;
  out.append("@");
  append_ptx_version(out, entry.ptx_version);
}

inline std::optional<Entry> parse_entry(std::string_view text) {
  for (size_t kind = 0; kind < code_kind_prefixes.size(); ++kind) {
    if (!consume(text, code_kind_prefixes[kind])) continue;
    const auto arch = consume_arch(text);
    const auto version = consume(text, "@") ? consume_ptx_version(text) : PtxVersion{};
    if (!arch || !version || !text.empty()) return std::nullopt;
    return Entry{static_cast<CodeKind>(kind), *arch, *version};
  }
  return std::nullopt;
}

}  // namespace jitprobe::image
