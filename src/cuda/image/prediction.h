// What the driver will do with a whole file, from the rule for each container.
//
// Shape cannot tell a container that is meant for another GPU from one built with the wrong flags,
// so it matters who made the file: docs/inspect.md gives the rules.
#pragma once

#include <map>

#include "cuda/image/content.h"
#include "cuda/image/device_code.h"

namespace jitprobe::analysis {

// The containers of a file that share a verdict other than native.
struct Trouble {
  std::vector<size_t> modules;
  uint64_t ptx_bytes = 0;
  image::Entries example_entries;
  image::PtxVersion example_ptx;
  std::string example;  // A kernel, and the object or source that it is from.
};

struct Prediction {
  image::Arch gpu;
  size_t native = 0;
  size_t for_other_gpus = 0;
  std::map<image::Verdict, Trouble> trouble;

  image::Verdict verdict() const {
    return trouble.empty() ? image::Verdict::native : trouble.rbegin()->first;
  }
};

struct ShippedPtx {
  size_t entries = 0;
  uint64_t bytes = 0;
  size_t debug_cubins = 0;  // Looked for only if there is no PTX entry.
};

// It unpacks an entry only if a finding depends on it, and throws Error if that one is corrupt.
class Predictor {
 public:
  Predictor(const image::Modules& modules, bool is_vendor_library);

  Prediction predict(const image::Host& host);

  ShippedPtx find_shipped_ptx();

  // Whether any container has kernels or data.
  bool has_code();

  // Whether the driver looks at this container on that host; of a device link and its
  // inputs, it uses one or the other.
  bool is_consulted(size_t module, const image::Host& host) const;

 private:
  using Verdicts = std::vector<std::pair<size_t, image::Verdict>>;

  std::optional<image::Verdict> judge(size_t module, const image::Host& host) const;
  void add_pool(const Verdicts& pool, const image::Host& host, Prediction& prediction);
  void add_trouble(size_t module, image::Verdict verdict, const image::Host& host,
                   Prediction& prediction);
  const image::Content& content_of(size_t module);

  const image::Modules& modules_;
  bool is_vendor_library_;
  std::vector<image::Entries> entries_;
  std::vector<size_t> links_;  // The device links that have code, if the file has link inputs.
  std::map<size_t, image::Content> contents_;
};

// The modules that `inspect` reports as jit on this host and the empty ones beside them, or with
// `all`, every one that the driver would have to compile.
std::vector<size_t> modules_needing_jit(const image::Modules& modules, bool is_vendor_library,
                                        const image::Host& host, bool all);

}  // namespace jitprobe::analysis
