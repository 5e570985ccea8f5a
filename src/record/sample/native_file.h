// The symbols, unwind tables and source lines of an executable or library, through elfutils.
// The file is read, not mapped, so that rewriting it meanwhile cannot crash jitprobe.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.h"

// NOLINTBEGIN(readability-identifier-naming)
struct Elf;
struct Dwarf;
struct Dwarf_CFI_s;
// NOLINTEND(readability-identifier-naming)

namespace jitprobe::sample {

// Every address here is as the file itself knows it.
class NativeFile {
 public:
  struct Function {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string name;
  };

  struct SourceLine {
    std::string file;
    std::string function;
    int line = 0;
  };

  // How to step from a function to its caller. The offsets are from its canonical frame address.
  struct UnwindRule {
    bool is_from_frame_pointer = false;  // If not, that address is found from the stack pointer.
    int64_t frame_offset = 0;
    int64_t return_address = 0;
    std::optional<int64_t> saved_frame_pointer;
  };

  // One that cannot be read knows nothing.
  explicit NativeFile(const std::string& path);

  std::optional<uint64_t> address_of_offset(uint64_t offset) const;
  std::optional<uint64_t> exported_address(std::string_view name) const;

  // Null if no symbol covers the address.
  const Function* function_at(uint64_t address);

  // With inlining there are several, the innermost first. Empty without debug information.
  const std::vector<SourceLine>& lines_at(uint64_t address);

  std::optional<UnwindRule> unwind_rule_at(uint64_t address);

 private:
  template <class Handle>
  using Owned = std::unique_ptr<Handle, int (*)(Handle*)>;

  os::Descriptor file_;
  Owned<Elf> elf_;
  std::optional<Owned<Dwarf>> debug_information_;  // These two are read when first needed.
  std::optional<Owned<Dwarf_CFI_s>> unwind_tables_;
  std::map<uint64_t, Function> functions_;  // By their end. A nameless one is a gap.
  std::map<uint64_t, std::vector<SourceLine>> lines_;
};

}  // namespace jitprobe::sample
