// What a piece of device code is and which GPU it was built for. Free of allocation, because the
// probe describes images with these types too.
#pragma once

#include <compare>
#include <cstdint>

#include "cuda/arch/arch.h"
#include "support/views.h"

namespace jitprobe::image {

using cuda::Arch;
using cuda::PtxVersion;

enum class CodeKind : uint8_t { cubin, ptx, lto_ir, tile_ir, other };

struct Entry {
  CodeKind kind = CodeKind::other;
  Arch arch;
  PtxVersion ptx_version;  // Of PTX only.

  auto operator<=>(const Entry&) const = default;
};

struct CodeKindNames {
  std::string_view prefix;  // Before its architecture.
  std::string_view id;      // In JSON.
  std::string_view file_ending;
};

constexpr CodeKindNames names_of(CodeKind kind) {
  switch (kind) {
    case CodeKind::cubin:
      return {"sm_", "cubin", "cubin"};
    case CodeKind::ptx:
      return {"compute_", "ptx", "ptx"};
    case CodeKind::lto_ir:
      return {"lto_", "lto-ir", "ltoir"};
    case CodeKind::tile_ir:
      return {"tile_", "tile-ir", "tilebc"};
    case CodeKind::other:
      return {"other_", "other", "bin"};
  }
  return {};
}

// An entry as traces spell it: "sm_90a", "compute_80@8.7", "lto_90" or "tile_80".
template <class Text>
void append_entry(Text& out, const Entry& entry) {
  out.append(names_of(entry.kind).prefix);
  cuda::append_arch(out, entry.arch);
  if (entry.kind != CodeKind::ptx) return;
  out.append("@");
  cuda::append_ptx_version(out, entry.ptx_version);
}

inline std::optional<Entry> parse_entry(std::string_view text) {
  for (const CodeKind kind :
       {CodeKind::cubin, CodeKind::ptx, CodeKind::lto_ir, CodeKind::tile_ir, CodeKind::other}) {
    if (!consume(text, names_of(kind).prefix)) continue;
    const auto arch = cuda::consume_arch(text);
    const auto version = consume(text, "@") ? cuda::consume_ptx_version(text) : PtxVersion{};
    if (!arch || !version || !text.empty()) return std::nullopt;
    return Entry{kind, *arch, *version};
  }
  return std::nullopt;
}

}  // namespace jitprobe::image
