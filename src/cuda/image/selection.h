// The driver's choice among the entries of a container: the one rule behind every diagnosis and
// prediction.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cuda/image/entry.h"

namespace jitprobe::image {

using Entries = std::vector<Entry>;

// The GPU and driver that an image is loaded on.
struct Host {
  Arch gpu;
  std::optional<PtxVersion> newest_ptx;  // Unknown: any version is taken.
  bool force_jit = false;
  bool disable_jit = false;
  bool force_tile_jit = false;
  bool disable_tile_jit = false;
};

// Later than all that exist, so only portable PTX and Tile IR run on it.
inline constexpr Arch future_gpu{9990};

// From the least harm to the most.
enum class Verdict : uint8_t { native, jit, jit_disabled, ptx_too_new, no_image };

constexpr bool fails_to_load(Verdict verdict) {
  return verdict != Verdict::native && verdict != Verdict::jit;
}

struct EntryChoice {
  Verdict verdict = Verdict::no_image;
  std::optional<size_t> entry;  // The one picked, even if loading it then fails.
};

bool holds(std::span<const Entry> entries, CodeKind kind);

bool fits(const Entry& entry, Arch gpu);

// From sm_100 on, the driver adapts a cubin for another GPU of the family to this one, which NVIDIA
// calls finalising. By default it does so at each kernel's first launch, and caches nothing.
bool needs_finalising(const Entry& entry, Arch gpu);

EntryChoice select_entry(std::span<const Entry> entries, const Host& host);

// For each entry, whether pruning for these GPUs keeps it: one of them picks it, a later link may
// use it, its kind is unknown, or it is in a container with Tile IR.
std::vector<bool> entries_kept_for(std::span<const Entry> entries, std::span<const Arch> gpus);

// After a device link, the driver links the inputs itself if nothing of the linked image fits.
bool needs_link_inputs(std::span<const Entry> linked, const Host& host);

// The verdict on an image, with the inputs of its device link if it had one.
Verdict judge_image(std::span<const Entry> entries, std::span<const Entries> link_inputs,
                    const Host& host);

}  // namespace jitprobe::image
