// Known places: functions of other people's software, and what time inside them means. Each is a
// row in a file of places/, whose keys places/README.md describes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "cuda/frameworks/frameworks.h"

namespace jitprobe {

// A part of a framework's compile.
enum class Stage : uint8_t { none, tracing, cache_lookup, code_generation, autotuning, compilers };

struct StageNames {
  Stage stage;
  std::string_view id;  // As places/ and JSON spell it.
  std::string_view label;
  std::string_view meaning;
};

inline constexpr auto stages = std::to_array<StageNames>({
    {Stage::none, "", "other work", ""},
    {Stage::tracing, "tracing", "tracing", "turning Python into a graph"},
    {Stage::cache_lookup, "cache-lookup", "cache look-up", "finding and loading earlier results"},
    {Stage::code_generation, "code-generation", "code generation",
     "turning the graph into kernels"},
    {Stage::autotuning, "autotuning", "autotuning", "timing versions of a kernel"},
    {Stage::compilers, "compilers", "compilers", "ptxas, NVRTC or the C++ compiler"},
});

constexpr const StageNames& names_of(Stage stage) { return stages.at(static_cast<size_t>(stage)); }

// In a place's frames, it stands for the file, and the name of an NVTX range for the function.
inline constexpr std::string_view nvtx_file = "<nvtx>";

struct Place {
  enum class Role : uint8_t {
    none,
    import,
    bytecode,
    compile,
    autotune,
    compute,
    peer_wait,
    lock_wait
  };

  // What a finding says when most of its time lies in the place. Empty parts stay the rule's own.
  struct Advice {
    std::string_view finding;
    std::string_view cause;
    std::string_view evidence;
    std::string_view fix;
    std::string_view before_lines;
    Words lines;
    std::string_view lines_cut_off;  // A part of the path of code whose requests they make fail.
    std::string_view risk;
    std::string_view if_source_has;  // PATH:WORD, which tells the releases that it suits.
    std::string_view only_for;  // A part of the path of the library whose compiles it is about.
    Words spares;  // The steps that the fix leaves out, whatever the program does in them.
    std::string_view trial_python;  // Lines that have the fix's effect on an unedited program,
    std::string_view trial_after_import;  // once it has imported this module.
    bool changes_results = false;
    bool saves = false;
    bool is_needed = false;  // No change spares the time, and `fix` only says how to live with it.
    bool outranks_inner = false;  // It counts before the advice of the places inside it.
  };

  std::string origin;  // Its file and row, for messages.
  std::string_view step;
  std::string_view versions;
  Words frames;  // Each PART-OF-PATH:FUNCTION. Without a function, it is any of those files.
  std::string_view process;  // What a process that runs it is called. Such a place is no step.
  Role role = Role::none;
  Stage stage = Stage::none;
  const Framework* framework = nullptr;
  std::optional<bool> is_cacheable;
  bool is_once_per_compile = false;
  bool asks_a_server = false;
  bool is_untried = false;  // Its row comes from its source, and has not been run.
  Advice advice;
};

std::span<const Place> known_places();

// Those that hold a function. `file` is its source for Python, and else its binary.
std::vector<const Place*> places_at(std::string_view file, std::string_view function);

// A place's line `export NAME=WORD`, or `export NAME="$NAME WORD"`, which adds to a list.
struct ExportLine {
  std::string_view name;
  std::string_view word;
  bool is_added = false;
};

// Nothing if it is another kind of line.
std::optional<ExportLine> parse_export(std::string_view line);

// The names of the variables that the places' lines set.
std::vector<std::string_view> variables_of_places();

// The framework of the first that has this role. Null if there is none.
const Framework* framework_at(std::string_view file, std::string_view function, Place::Role role);

}  // namespace jitprobe
