// The frameworks that jitprobe knows by name. Each is a row in a file of places/, whose keys are
// the names of these fields.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace jitprobe {

using Words = std::vector<std::string_view>;

struct Framework {
  // How to tell its files. Users install these rather than build them.
  struct Files {
    Words packages;  // Folders in site-packages.
    Words prefixes;  // Of a file's name.
  };

  // How to build it for other GPUs.
  struct Rebuild {
    std::string_view setting;  // {} stands for the list of targets.
    std::string_view target;   // {0} is like 9.0a, and {1} like 90a.
    std::string_view separator;
    std::string_view part;  // What holds its device code, if that has a name of its own.
  };

  // A variable that turns a cache off at these values, in either case.
  struct Switch {
    std::string_view variable;
    Words values;
    bool is_inverted = false;  // At all others instead.
  };

  // Where it keeps what it compiles at run time.
  struct Cache {
    std::string_view variable;
    std::string_view default_folder;  // Empty if it keeps nothing by default.
    std::string_view short_name;      // For the folder that the fix suggests.
    std::string_view home_variable;   // It takes the place of ~ in the default folder.
    // If the user has not set the variable, the framework sets it to a path with this in it. It
    // keeps the caches of the frameworks that it drives there.
    std::string_view own_folder_mark;
    Words work_folders;              // Those in its cache where its compilers work; / is any.
    std::string_view extra_setting;  // NAME=VALUE, without which it keeps only a part.
    std::vector<Switch> switches;
    std::string_view below_variable;  // What it appends to the variable's value.
    std::string_view opt_in;          // What code must do to be kept, as advice.
    std::string_view prebuilt;        // How to install what it would compile, as advice.
    Words named_in_code;              // Words by which a program chooses the folder itself.
    // Without the variable, its files lie in a folder beside each source file, and match this.
    std::string_view beside_source;
    std::string_view tuning_files;     // The pattern of its autotuner's results.
    std::string_view tuning_obstacle;  // A word in a kernel's source with which none is kept.
    bool follows_xdg = true;           // XDG_CACHE_HOME takes the place of ~/.cache.
    bool is_list = false;  // The variable has folders between colons, and it fills the first.
    bool only_first_rank_writes = false;
  };

  // An engine that moves the caches of other frameworks into its own.
  struct Host {
    std::string_view path;           // A part of its files' paths.
    Words guest_folders;             // Those in its cache that it gives to others; / is all of it.
    std::string_view compiles_with;  // The framework whose work its own switches keep or drop.
  };

  // How to tell its calls of NVRTC, NVVM or nvJitLink.
  struct Calls {
    std::string_view package_prefix;  // Of the calling file.
    std::string_view file_prefix;
    std::string_view through_bindings_if_loaded;  // A package, since anyone may use the bindings.
  };

  // How to tell the compilers that it runs as children.
  struct Children {
    std::string_view if_loaded;      // A package that must be in use.
    Words compilers;                 // Prefixes of their names.
    Words shipped_in;                // The packages that hold its own copies of those.
    std::string_view source_suffix;  // Of what it gives to any other compiler.
    std::string_view build_tool;     // Any compiler below this process is its.
    std::string_view own_sources;    // A part of the path of sources that only it compiles.
  };

  std::string_view name;
  std::string_view label;  // Of its row in a report, if that is not its name and "compile".
  std::string_view
      range_of_compile;  // How its NVTX range for a compile begins, up to the function's name.
  Files files;
  Rebuild rebuild;
  Cache cache;
  Calls calls;
  Children children;
  Host host;
  bool is_untried = false;  // Its row comes from its source, and has not been run.
};

// Of several that match, the first counts. They are in the order of their files' names.
std::span<const Framework> frameworks();

}  // namespace jitprobe
