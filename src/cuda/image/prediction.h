// What the driver will do with a whole file, from the rule for each container.
//
// A container that is meant for another GPU looks like one that was built with the wrong flags,
// so it matters who made the file: src/cuda/README.md gives the rules.
#pragma once

#include <map>

#include "cuda/image/content.h"
#include "cuda/image/device_code.h"
#include "cuda/image/elf.h"
#include "cuda/image/vendor.h"

namespace jitprobe::image {

// The containers of a file that share a verdict other than native.
struct AffectedModules {
  std::vector<size_t> modules;
  uint64_t ptx_bytes = 0;   // Tile IR counts too.
  size_t from_tile_ir = 0;  // How many of the modules the driver would compile from that.
  Entries example_entries;
  PtxVersion example_ptx;
  std::string example;  // A kernel, and the object or source that it is from.
};

struct Prediction {
  Arch gpu;
  size_t native = 0;
  size_t for_other_gpus = 0;
  std::map<Verdict, AffectedModules> affected;

  Verdict verdict() const { return affected.empty() ? Verdict::native : affected.rbegin()->first; }
};

struct ShippedPtx {
  size_t entries = 0;
  uint64_t bytes = 0;
  size_t debug_cubins = 0;  // Looked for only if there is no PTX entry.
  bool has_string = false;
  bool has_lto_ir = false;
  bool has_tile_ir = false;
  bool has_opaque_entry = false;  // It is obfuscated, or of an unknown kind, and so may be PTX.

  bool is_any() const {
    return entries != 0 || debug_cubins != 0 || has_string || has_lto_ir || has_tile_ir ||
           has_opaque_entry;
  }
};

// All ways in which PTX can be had from a file of any kind. `modules` are those of find_modules.
ShippedPtx search_for_ptx(Bytes file, Modules modules);

// It unpacks an entry only if a finding depends on it, and throws Error if that one is corrupt.
class Predictor {
 public:
  Predictor(const Modules& modules, bool is_vendor_library);

  Prediction predict(const Host& host);

  ShippedPtx find_shipped_ptx();

  // Whether any container has kernels or data.
  bool has_code();

  // Whether the driver looks at this container on that host; of a device link and its
  // inputs, it uses one or the other.
  bool is_consulted(size_t module, const Host& host) const;

 private:
  using Verdicts = std::vector<std::pair<size_t, Verdict>>;

  std::optional<Verdict> judge(size_t module, const Host& host) const;
  void add_pool(const Verdicts& pool, const Host& host, Prediction& prediction);
  void add_affected(size_t module, Verdict verdict, const Host& host, Prediction& prediction);
  const Content& content_of(size_t module);

  const Modules& modules_;
  bool is_vendor_library_;
  std::vector<Entries> entries_;
  std::vector<size_t> links_;  // The device links that have code, if the file has link inputs.
  std::map<size_t, Content> contents_;
};

// The modules that `inspect` reports as jit on this host and the empty ones beside them, or with
// `all`, every one that the driver would have to compile.
std::vector<size_t> modules_needing_jit(const Modules& modules, bool is_vendor_library,
                                        const Host& host, bool all);

}  // namespace jitprobe::image
