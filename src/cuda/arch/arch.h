// cuda/ is what jitprobe knows of NVIDIA's world, with a subfolder for each part. It holds facts
// and readers, and no verdicts or advice, so that a new GPU or toolkit is a new row in a table.
//
// This file has the two values that all of it turns on. It does not allocate, so the probe uses it.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <utility>

#include "support/views.h"

namespace jitprobe::cuda {

// A compute capability, such as 9.0, with nvcc's optional suffix.
struct Arch {
  // From the widest target to the narrowest, which the driver prefers.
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

// CUDA 13 renamed Thor's sm_101 to sm_110. It was never of one family with sm_100 and sm_103.
constexpr Arch under_current_name(Arch arch) {
  return {arch.number == 101 ? 110 : arch.number, arch.suffix};
}

// Whether machine code that was built for `target` runs on `gpu`.
constexpr bool runs_on(Arch target, Arch gpu) {
  if (target.number > gpu.number) return false;
  target = under_current_name(target);
  gpu = under_current_name(gpu);
  if (target.suffix == Arch::Suffix::specific) return target.number == gpu.number;
  return target.major_version() == gpu.major_version();
}

}  // namespace jitprobe::cuda
