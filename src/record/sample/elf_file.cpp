#include "record/sample/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <span>

#include "os/descriptor.h"
#include "support/symbol_names.h"
#include "support/text.h"

namespace jitprobe::sample {
namespace {

// The registers' numbers in DWARF.
#if defined(__x86_64__)
constexpr int frame_pointer_register = 6;
constexpr int stack_pointer_register = 7;
#else
constexpr int frame_pointer_register = 29;
constexpr int stack_pointer_register = 31;
#endif

template <class Value>
using Malloced = std::unique_ptr<Value, decltype(&std::free)>;

struct SymbolTable {
  std::span<const Elf64_Sym> symbols;
  size_t names = 0;  // The section that holds them.
};

SymbolTable symbol_table(Elf* elf, uint32_t type) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(section);
    const Elf_Data* data =
        header != nullptr && header->sh_type == type ? elf_getdata(section, nullptr) : nullptr;
    if (data == nullptr || data->d_buf == nullptr) continue;
    elf_strptr(elf, header->sh_link, 0);  // It reads all the names.
    return {{static_cast<const Elf64_Sym*>(data->d_buf), data->d_size / sizeof(Elf64_Sym)},
            header->sh_link};
  }
  return {};
}

SymbolTable fullest_symbol_table(Elf* elf) {
  const SymbolTable all = symbol_table(elf, SHT_SYMTAB);
  return all.symbols.empty() ? symbol_table(elf, SHT_DYNSYM) : all;
}

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

// Without the arguments of templates, which can fill a screen.
std::string short_name_of(const std::string& symbol) {
  constexpr size_t longest = 200;
  const std::string full = readable_symbol(symbol);
  std::string name;
  int depth = 0;
  for (const char c : full) {
    depth -= c == '>' ? 1 : 0;
    if (depth == 0) name += c;
    depth += c == '<' ? 1 : 0;
  }
  return (depth == 0 ? name : full).substr(0, longest);
}

std::optional<Dwarf_Die> unit_holding(Dwarf* dwarf, uint64_t address) {
  // clang writes no index of addresses, so each unit is asked.
  Dwarf_Die unit;
  for (Dwarf_CU* at = nullptr;
       dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) == 1) return unit;
  }
  return std::nullopt;
}

Dwarf_Word number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

// The calls that were inlined around the address, the innermost first.
std::vector<Dwarf_Die> inlined_calls_at(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Die* found = nullptr;
  const int depth = dwarf_getscopes(&unit, address, &found);
  const Malloced<Dwarf_Die> scopes(found, std::free);
  if (depth <= 0) return {};
  // That list goes on where the inlined function was defined, and this one where it was called.
  Dwarf_Die* around = nullptr;
  const int count = dwarf_getscopes_die(scopes.get(), &around);
  const Malloced<Dwarf_Die> parents(around, std::free);
  std::vector<Dwarf_Die> calls(around, around + std::max(count, 0));
  std::erase_if(calls,
                [](Dwarf_Die each) { return dwarf_tag(&each) != DW_TAG_inlined_subroutine; });
  return calls;
}

std::optional<int64_t> saved_at(Dwarf_Frame* frame, int register_number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, register_number, room.data(), &steps, &count) != 0 ||
      count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst)
    return std::nullopt;
  return static_cast<int64_t>(steps[1].number);
}

}  // namespace

FileIdentity identity_of(const std::optional<os::FileStatus>& status) {
  return status && status->is_regular
             ? FileIdentity(status->device, status->inode, status->modified)
             : FileIdentity();
}

// The file is read, not mapped, so that rewriting it meanwhile cannot cause a crash.
template <class Read>
ElfFile::Owned<Elf> ElfFile::read_part(Read read) const {
  elf_version(EV_CURRENT);
  Owned<Elf> elf(nullptr, elf_end);
  if (identity_ == FileIdentity() || identity_of(os::status_of(path_.c_str())) != identity_)
    return elf;
  const os::Descriptor file = os::open_for_reading(path_);
  elf.reset(elf_begin(file.get(), ELF_C_READ, nullptr));
  if (elf) read(elf.get(), file);
  elf_cntl(elf.get(), ELF_C_FDDONE);
  return elf;
}

ElfFile::ElfFile(std::string path, FileIdentity identity)
    : path_(std::move(path)), identity_(std::move(identity)) {
  read_part([this](Elf* elf, const os::Descriptor& /*file*/) {
    size_t count = 0;
    const Elf64_Phdr* headers = elf64_getphdr(elf);
    if (headers == nullptr || elf_getphdrnum(elf, &count) != 0) return;
    for (const Elf64_Phdr& each : std::span(headers, count)) {
      if (each.p_type == PT_LOAD) segments_.push_back({each.p_offset, each.p_filesz, each.p_vaddr});
    }
  });
}

std::optional<uint64_t> ElfFile::exported_address(std::string_view name) {
  auto& elf = parts_->exported_symbols;
  if (!elf)
    elf = read_part([](Elf* part, const auto& /*file*/) { symbol_table(part, SHT_DYNSYM); });
  const SymbolTable table = symbol_table(elf->get(), SHT_DYNSYM);
  for (const Elf64_Sym& symbol : table.symbols) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const char* own = elf_strptr(elf->get(), table.names, symbol.st_name);
    if (own != nullptr && own == name) return symbol.st_value;
  }
  return std::nullopt;
}

Function ElfFile::function_at(uint64_t address) {
  auto& elf = parts_->symbols;
  if (!elf) elf = read_part([](Elf* part, const auto& /*file*/) { fullest_symbol_table(part); });
  const SymbolTable table = fullest_symbol_table(elf->get());
  Function gap{0, UINT64_MAX};
  for (const Elf64_Sym& symbol : table.symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
    const uint64_t end = symbol.st_value + symbol.st_size;
    if (end <= address) {
      gap.begin = std::max(gap.begin, end);
    } else if (symbol.st_value > address) {
      gap.end = std::min(gap.end, symbol.st_value);
    } else {
      return {symbol.st_value, end,
              short_name_of(text_or_empty(elf_strptr(elf->get(), table.names, symbol.st_name)))};
    }
  }
  return gap;
}

std::vector<SourceLine> ElfFile::lines_at(uint64_t address) {
  // Reading more than this would keep the sampler from all other files for seconds.
  constexpr uint64_t largest_file = uint64_t{256} << 20U;
  auto& dwarf = parts_->debug_information;
  if (!dwarf) {
    dwarf.emplace(nullptr, dwarf_end);
    parts_->debug_sections = read_part([&dwarf](Elf* part, const os::Descriptor& file) {
      if (os::status_of(file.get()).value_or(os::FileStatus()).size <= largest_file)
        dwarf->reset(dwarf_begin_elf(part, DWARF_C_READ, nullptr));
    });
  }
  std::vector<SourceLine> lines;
  auto unit = unit_holding(dwarf->get(), address);
  Dwarf_Line* row = unit ? dwarf_getsrc_die(&*unit, address) : nullptr;
  Dwarf_Files* files = nullptr;
  if (!unit || row == nullptr || dwarf_getsrcfiles(&*unit, &files, nullptr) != 0) return lines;
  dwarf_lineno(row, &lines.emplace_back().line);
  lines.back().file = text_or_empty(dwarf_linesrc(row, nullptr, nullptr));
  for (Dwarf_Die& call : inlined_calls_at(*unit, address)) {
    lines.back().function = text_or_empty(dwarf_diename(&call));
    lines.push_back(
        {text_or_empty(dwarf_filesrc(files, number_in(call, DW_AT_call_file), nullptr, nullptr)),
         "", static_cast<int>(number_in(call, DW_AT_call_line))});
  }
  lines.back().function = function_at(address).name;
  return lines;
}

std::optional<UnwindRule> ElfFile::unwind_rule_at(uint64_t address) {
  auto& tables = parts_->unwind_tables;
  if (!tables) {
    tables.emplace(nullptr, dwarf_cfi_end);
    parts_->unwind_sections = read_part(
        [&tables](Elf* part, const auto& /*file*/) { tables->reset(dwarf_getcfi_elf(part)); });
  }
  Dwarf_Frame* found = nullptr;
  if (dwarf_cfi_addrframe(tables->get(), address, &found) != 0) return std::nullopt;
  const Malloced<Dwarf_Frame> frame(found, std::free);
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  const auto return_address =
      saved_at(frame.get(), dwarf_frame_info(frame.get(), nullptr, nullptr, nullptr));
  if (!return_address || dwarf_frame_cfa(frame.get(), &steps, &count) != 0 || count != 1 ||
      steps->atom != DW_OP_bregx ||
      (steps->number != frame_pointer_register && steps->number != stack_pointer_register))
    return std::nullopt;
  return UnwindRule{steps->number == frame_pointer_register, static_cast<int64_t>(steps->number2),
                    *return_address, saved_at(frame.get(), frame_pointer_register)};
}

}  // namespace jitprobe::sample
