// The files that one process has mapped, and the native stacks that run in them.
#pragma once

#include <map>

#include "os/process/cpu_samples.h"
#include "os/process/memory.h"
#include "record/sample/native_files.h"
#include "record/sample/stack_table.h"

namespace jitprobe::sample {

// Appends the frames for one address, the innermost first.
void append_frames(Stack& stack, NativeFile& file, const std::string& path, uint64_t address,
                   StackTable& table);

class AddressSpace {
 public:
  AddressSpace(int pid, NativeFiles& files) : pid_(pid), files_(files) {}

  void refresh();

  // Whether the code at this address was mapped at the last refresh.
  bool holds(uint64_t address) { return place_of(address).has_value(); }

  // It looks in the executable, and in the libraries whose name has that prefix.
  std::optional<uint64_t> find_symbol(std::string_view name, std::string_view executable,
                                      std::string_view library_prefix);

  Stack unwind(const os::StackSnapshot& snapshot, StackTable& table);

  // The innermost function, and if it `unwinds` also each through which a library was entered, with
  // its caller. Empty in the interpreter itself. Nothing in code that is in no file, or in the C
  // library with no known caller, since that says little.
  std::optional<Stack> frames_below_python(const os::StackSnapshot& snapshot, bool unwinds,
                                           StackTable& table);

 private:
  struct Place {
    const std::string* path;
    NativeFile* file;
    uint64_t address;
  };

  NativeFile* file_of(const std::string& path);
  std::optional<Place> place_of(uint64_t address);
  // The innermost first. It ends with the first place that `is_last`.
  std::vector<Place> walk(const os::StackSnapshot& snapshot,
                          bool (*is_last)(const std::string& path));
  bool may_return_from(const Place& callee, uint64_t return_address);

  int pid_;
  NativeFiles& files_;
  std::vector<os::Mapping> mappings_;
  std::map<std::string, NativeFile*> files_by_path_;
};

}  // namespace jitprobe::sample
