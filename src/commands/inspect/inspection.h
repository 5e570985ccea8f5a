// All that `inspect` says. Every output format is made from this.
#pragma once

#include <set>

#include "cuda/arch/releases.h"
#include "cuda/binaries/walk.h"
#include "cuda/variables/driver_settings.h"
#include "findings/advice/build_flags.h"
#include "findings/catalogue.h"
#include "findings/finding.h"

namespace jitprobe::commands::inspect {

// The machines that the files are to run on.
struct Fleet {
  std::vector<cuda::Arch> gpus;  // Sorted.
  std::optional<cuda::Release> driver;
  DriverSettings settings;
};

struct ListedEntry {
  size_t container = 0;  // From 1.
  std::string place;     // The section, behind the archive's member.
  image::Entry entry;
  image::Packing packing{};
  uint64_t stored_bytes = 0;
  uint64_t unpacked_bytes = 0;
  std::vector<cuda::Arch> picked_for;
  std::string extracted_to;
};

struct InspectedFile {
  std::string path;
  bool is_vendor_library = false;
  bool is_allowed = false;
  size_t containers = 0;
  std::vector<image::Prediction> predictions;  // One for each GPU.
  std::set<cuda::Arch> finalising_gpus;        // They get machine code for another of their family.
  std::map<image::Entry, uint64_t> bytes;
  std::set<image::Entry> used;  // The keys of `bytes` that some GPU uses.
  uint64_t prunable_bytes = 0;  // Of the entries that none of the GPUs uses.
  // The newest behind its code. A file of PTX alone has none, since it needs no runtime.
  std::optional<int> toolkit;
  bool needs_newer_driver = false;
  bool is_for_linking = false;  // Of a .ptx file.
  image::ShippedPtx shipped;    // Not looked for in a vendor library.
  size_t without_ptx = 0;       // Containers that no future GPU can run. Likewise.
  std::vector<ListedEntry> entries;

  // How many of the keys of `bytes` are of this kind.
  size_t count(image::CodeKind kind) const;
};

// Something that could not be read.
struct Gap {
  std::string description;
  bool may_hold_code = true;
  bool may_hold_own_code = true;  // The findings on PTX leave out NVIDIA's libraries.
};

struct Inspection {
  std::vector<std::string> paths;    // As they were given.
  std::vector<std::string> options;  // Those that change the verdicts.
  bool with_libraries = false;
  Fleet fleet;
  size_t files_read = 0;
  std::vector<InspectedFile> files;
  analysis::Findings findings;
  std::vector<binaries::FileProblem> errors;
  std::vector<std::string> notes;
  std::vector<Gap> gaps;
  std::vector<binaries::Binary> with_ptx;  // Data files too, but none that is allowed.
  bool minimal = false;
  analysis::BuildFlags flags;
  analysis::BuildFlags flags_without_ptx;
  std::string note_on_flags;            // It is among the notes too.
  std::optional<std::string> toolkits;  // That can build with the flags.
};

// Nothing for a file whose containers are all empty, unless its entries are to be listed.
std::optional<InspectedFile> inspect_file(const binaries::Binary& binary, const Fleet& fleet,
                                          bool list_entries);

// Adds findings, notes and flags once the files are in.
void conclude(Inspection& inspection);

// For any verdict but native.
analysis::FindingId finding_id_of(image::Verdict verdict);

inline std::string_view verdict_id(image::Verdict verdict) {
  return verdict == image::Verdict::native ? "native" : name_of(finding_id_of(verdict));
}

}  // namespace jitprobe::commands::inspect
