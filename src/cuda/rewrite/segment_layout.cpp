#include "cuda/rewrite/segment_layout.h"

#include <algorithm>
#include <array>

namespace jitprobe::rewrite {
namespace {

constexpr uint64_t table_alignment = 16;
// llvm-strip 14 misplaces a segment that starts with the name of the interpreter.
constexpr uint64_t margin_before_interpreter = 16;

uint64_t stored_size_of(const Elf64_Shdr& section) {
  return section.sh_type == SHT_NOBITS || section.sh_type == SHT_NULL ? 0 : section.sh_size;
}

bool is_load(const Elf64_Phdr& segment) { return segment.p_type == PT_LOAD; }

// Offsets and addresses must agree up to this size. Old linkers ask for 2 MiB, but no kernel that
// runs CUDA has pages above 64 KiB.
uint64_t page_size_of(const image::Elf& elf) {
  constexpr uint64_t smallest = 4096;
  constexpr uint64_t largest = 65536;
  const bool asks_for_more = std::ranges::any_of(elf.segments, [](const Elf64_Phdr& each) {
    return is_load(each) && each.p_align > smallest;
  });
  return asks_for_more ? largest : smallest;
}

bool is_program(const image::Elf& elf) {
  return elf.header.e_type == ET_EXEC ||
         std::ranges::count(elf.segments, PT_INTERP, &Elf64_Phdr::p_type) != 0;
}

// Only the dynamic section and the segment table say where these are.
bool is_loader_table(const image::ElfSection& section) {
  constexpr auto types =
      std::to_array<uint32_t>({SHT_NOTE, SHT_HASH, SHT_GNU_HASH, SHT_DYNSYM, SHT_STRTAB,
                               SHT_GNU_versym, SHT_GNU_verdef, SHT_GNU_verneed});
  return (section.header.sh_flags & SHF_ALLOC) != 0 &&
         (section.name == ".interp" || std::ranges::count(types, section.header.sh_type) != 0);
}

bool points_to_loader_table(const Elf64_Dyn& row) {
  constexpr auto tags = std::to_array<int64_t>(
      {DT_HASH, DT_GNU_HASH, DT_SYMTAB, DT_STRTAB, DT_VERSYM, DT_VERDEF, DT_VERNEED});
  return std::ranges::count(tags, row.d_tag) != 0;
}

}  // namespace

SegmentLayout::SegmentLayout(const image::Elf& elf, Splices& file, bool may_cut)
    : elf_(elf),
      file_(file),
      may_cut_(may_cut),
      page_size_(page_size_of(elf)),
      sections_(transformed(elf.sections, &image::ElfSection::header)),
      segments_(elf.segments) {
  if (std::ranges::none_of(segments_, is_load)) elf.file.fail(0, "the file has no segment to load");
  const auto include = [this](uint64_t offset, uint64_t size) {
    if (size != 0)
      elf_end_ = std::max(elf_end_, offset + elf_.file.part(offset, size, "a part").size());
  };
  include(elf.header.e_shoff, sections_.size() * sizeof(Elf64_Shdr));
  for (const Elf64_Shdr& section : sections_) include(section.sh_offset, stored_size_of(section));
  for (const Elf64_Phdr& segment : segments_) {
    include(segment.p_offset, segment.p_filesz);
    if (is_load(segment)) new_address_ = std::max(new_address_, segment.p_vaddr + segment.p_memsz);
  }
  new_offset_ = aligned_up(elf_end_ + 1, table_alignment);
  new_address_ = aligned_up(new_address_, page_size_) + new_offset_ % page_size_;
}

void SegmentLayout::shorten(size_t section, uint64_t size) {
  Elf64_Shdr& header = sections_.at(section);
  if (size < header.sh_size)
    holes_.push_back({header.sh_offset + size, header.sh_offset + header.sh_size});
  header.sh_size = size;
}

size_t SegmentLayout::append(size_t like, const Pieces& content) {
  Elf64_Shdr header = sections_.at(like);
  const size_t index = header.sh_size == 0 ? like : sections_.size();
  if (index >= SHN_LORESERVE) elf_.file.fail(elf_.header.e_shoff, "there are too many sections");
  // cuobjdump reads only the first section of a name, so the old one loses its first character.
  if (index != like) ++sections_[like].sh_name;
  header.sh_flags = SHF_ALLOC;
  header.sh_offset = new_offset_ + new_segment_.size();
  header.sh_addr = new_address_ + new_segment_.size();
  header.sh_size = content.size();
  header.sh_addralign = container_alignment;
  new_segment_.add(content);
  sections_.resize(std::max(sections_.size(), index + 1));
  sections_[index] = header;
  return index;
}

void SegmentLayout::free_holes() {
  std::ranges::sort(holes_, {}, &Range::start);
  uint64_t done = 0;
  for (Range hole : holes_) {
    if (hole.start < done) continue;
    // It reaches to the next section, so the segment after it starts with one, as strip wants.
    const auto segment = std::ranges::find_if(
        segments_, [hole](const auto& each) { return hole.is_loaded_by(each); });
    if (segment == segments_.end()) elf_.file.fail(hole.start, "a section lies in no segment");
    hole.end = segment->p_offset + segment->p_filesz;
    for (const Elf64_Shdr& section : sections_) {
      if (stored_size_of(section) != 0 && section.sh_offset >= hole.start)
        hole.end = std::min(hole.end, section.sh_offset);
    }
    done = hole.end;
    const auto interpreter = std::ranges::find(segments_, PT_INTERP, &Elf64_Phdr::p_type);
    if (interpreter != segments_.end() && interpreter->p_offset == hole.end)
      hole.end -= std::min(margin_before_interpreter, hole.end - hole.start);
    // The loader would fail to protect a gap in a RELRO segment.
    const bool is_spanned = std::ranges::any_of(segments_, [hole](const Elf64_Phdr& each) {
      return !is_load(each) && hole.overlaps(each.p_offset, each.p_filesz);
    });
    const uint64_t size = hole.end - hole.start;
    const uint64_t kept = may_cut_ && !is_spanned ? size % page_size_ : size;
    file_.replace(hole.start, size, Pieces().add_zeros(kept));
    if (kept != size) split_segment(segment, hole);
  }
}

void SegmentLayout::split_segment(std::vector<Elf64_Phdr>::iterator below, Range hole) {
  Elf64_Phdr above = *below;
  const uint64_t skipped = hole.end - above.p_offset;
  for (Elf64_Addr* start : {&above.p_offset, &above.p_vaddr, &above.p_paddr}) *start += skipped;
  above.p_filesz -= skipped;
  above.p_memsz -= skipped;
  below->p_filesz = below->p_memsz = hole.start - below->p_offset;
  below = below->p_memsz == 0 ? segments_.erase(below) : std::next(below);
  if (above.p_memsz != 0) segments_.insert(below, above);
}

uint64_t SegmentLayout::end_of_table(size_t rows) const {
  return elf_.header.e_phoff + rows * sizeof(Elf64_Phdr);
}

// The bytes that have to move to free the room from the old table's end to this offset. Nothing if
// some of them cannot.
std::optional<SegmentLayout::Range> SegmentLayout::obstacles_before(uint64_t end) const {
  Range wanted{end_of_table(elf_.segments.size()), end};
  if (wanted.end <= wanted.start) return Range{};
  const bool is_mapped = std::ranges::any_of(
      segments_, [wanted](const auto& each) { return wanted.is_loaded_by(each); });
  if (!is_mapped || wanted.overlaps(elf_.header.e_shoff, sizeof(Elf64_Shdr))) return std::nullopt;
  Range block{UINT64_MAX, 0};
  const auto take = [&](uint64_t offset, uint64_t size) {
    if (wanted.overlaps(offset, size))
      block = {std::min(block.start, offset), std::max(block.end, offset + size)};
  };
  // One segment may describe several notes, which then move together.
  for (const Elf64_Phdr& segment : segments_) {
    if (!is_load(segment)) take(segment.p_offset, segment.p_filesz);
  }
  wanted.end = std::max(wanted.end, block.end);
  for (size_t index = 0; index < elf_.sections.size(); ++index) {
    const Elf64_Shdr& section = sections_[index];
    if (!wanted.overlaps(section.sh_offset, stored_size_of(section))) continue;
    if (!is_loader_table(elf_.sections[index])) return std::nullopt;
    take(section.sh_offset, section.sh_size);
  }
  return block.end == 0 ? Range{} : block;
}

void SegmentLayout::clear_the_way(Range obstacles, uint64_t table_end) {
  const auto id = std::ranges::find(elf_.sections, ".note.gnu.build-id", &image::ElfSection::name);
  const Elf64_Shdr note = id == elf_.sections.end() ? Elf64_Shdr{} : id->header;
  const auto holder = std::ranges::find_if(segments_, [&note](const Elf64_Phdr& each) {
    return each.p_type == PT_NOTE && Range{each.p_offset, each.p_offset + each.p_filesz}.overlaps(
                                         note.sh_offset, note.sh_size);
  });
  const auto for_id = obstacles_before(table_end + note.sh_size);
  // Given a large gap in a program at a fixed address, patchelf puts writable data there.
  constexpr uint64_t largest_gap = 256;
  if (holder == segments_.end() || !obstacles.overlaps(note.sh_offset, note.sh_size) || !for_id ||
      (elf_.header.e_type == ET_EXEC && for_id->end > obstacles.end + largest_gap))
    return move_to_new_segment(obstacles);
  // The id goes right behind the table, with the other notes of its segment if they fit too.
  const auto for_all = obstacles_before(table_end + holder->p_filesz);
  const Range notes = for_all && for_all->end == for_id->end
                          ? Range{holder->p_offset, holder->p_offset + holder->p_filesz}
                          : Range{note.sh_offset, note.sh_offset + note.sh_size};
  move_to_new_segment(*for_id);
  move_notes(notes, static_cast<size_t>(holder - segments_.begin()), table_end);
}

void SegmentLayout::move_notes(Range notes, size_t segment, uint64_t offset) {
  const uint64_t size = notes.end - notes.start;
  const uint64_t address = address_of_offset(elf_, offset).value_or(0);
  file_.overwrite(offset, Pieces().refer_to(elf_.file.part(notes.start, size, "notes").text()));
  for (size_t index = 0; index < elf_.sections.size(); ++index) {
    const Elf64_Shdr& old = elf_.sections[index].header;
    if (!notes.overlaps(old.sh_offset, stored_size_of(old))) continue;
    sections_[index].sh_offset = offset + (old.sh_offset - notes.start);
    sections_[index].sh_addr = address + (old.sh_offset - notes.start);
  }
  Elf64_Phdr& row = segments_[segment];
  row.p_offset = offset;
  row.p_vaddr = row.p_paddr = address;
  row.p_filesz = row.p_memsz = size;
}

void SegmentLayout::move_to_new_segment(Range block) {
  const uint64_t size = block.end - block.start;
  const uint64_t address = address_of_offset(elf_, block.start).value_or(0);
  new_segment_.add_zeros(margin_before_interpreter);
  new_segment_.add_zeros((block.start - new_segment_.size()) % table_alignment);
  const uint64_t offset_shift = new_offset_ + new_segment_.size() - block.start;
  const uint64_t address_shift = new_address_ + new_segment_.size() - address;
  new_segment_.refer_to(elf_.file.part(block.start, size, "the loader's tables").text());
  for (Elf64_Shdr& section : sections_) {
    if (!block.overlaps(section.sh_offset, stored_size_of(section))) continue;
    section.sh_offset += offset_shift;
    section.sh_addr += address_shift;
  }
  for (Elf64_Phdr& segment : segments_) {
    if (is_load(segment) || !block.overlaps(segment.p_offset, segment.p_filesz)) continue;
    segment.p_offset += offset_shift;
    segment.p_vaddr += address_shift;
    segment.p_paddr += address_shift;
  }
  for (const image::ElfSection& section : elf_.sections) {
    if (section.header.sh_type != SHT_DYNAMIC) continue;
    for_each_row<Elf64_Dyn>(elf_, section, [&](const Elf64_Dyn& row, uint64_t at) {
      if (points_to_loader_table(row) && row.d_un.d_ptr - address < size)
        file_.overwrite_value(at + offsetof(Elf64_Dyn, d_un), row.d_un.d_ptr + address_shift);
    });
  }
}

// patchelf takes the first headers for those of the first sections in the file, and overwrites any
// that it overlooks. No symbol that the loader reads lies in these, so they can be renumbered.
void SegmentLayout::sort_leading_sections() {
  std::vector<size_t> order{0};
  while (order.size() < elf_.sections.size() && (is_loader_table(elf_.sections[order.size()]) ||
                                                 sections_[order.size()].sh_type == SHT_RELA))
    order.push_back(order.size());
  std::stable_sort(order.begin() + 1, order.end(), [this](size_t a, size_t b) {
    return sections_[a].sh_offset < sections_[b].sh_offset;
  });
  new_indexes_.resize(order.size());
  for (size_t index = 0; index < order.size(); ++index) new_indexes_[order[index]] = index;
}

std::vector<Elf64_Shdr> SegmentLayout::renumbered_sections() const {
  std::vector<Elf64_Shdr> table(sections_.size());
  for (size_t index = 0; index < sections_.size(); ++index) {
    Elf64_Shdr& header = table[index_of(index)] = sections_[index];
    header.sh_link = static_cast<uint32_t>(index_of(header.sh_link));
    header.sh_offset = file_.new_offset(header.sh_offset);
  }
  return table;
}

bool SegmentLayout::finish() {
  free_holes();
  auto obstacles = obstacles_before(end_of_table(segments_.size()));
  if (new_segment_.size() == 0 && obstacles && obstacles->end == 0) {
    write_tables(std::nullopt);
    return true;
  }
  const size_t rows = segments_.size() + 1;
  std::optional<uint64_t> table_in_segment;
  if ((obstacles = obstacles_before(end_of_table(rows)))) {
    if (obstacles->end != 0) clear_the_way(*obstacles, end_of_table(rows));
    sort_leading_sections();
  } else {
    // Only a library's table may lie anywhere: before Linux 5.18, a program would not find its own.
    if (is_program(elf_)) return false;
    table_in_segment = new_segment_.pad_to_multiple_of(table_alignment).size();
  }
  const uint64_t size = new_segment_.size() + (table_in_segment ? rows * sizeof(Elf64_Phdr) : 0);
  segments_.insert(
      std::find_if(segments_.rbegin(), segments_.rend(), is_load).base(),
      {PT_LOAD, PF_R, new_offset_, new_address_, new_address_, size, size, page_size_});
  write_tables(table_in_segment);
  return true;
}

void SegmentLayout::write_tables(std::optional<uint64_t> table_in_segment) {
  Elf64_Ehdr header = elf_.header;
  const uint64_t table_size = segments_.size() * sizeof(Elf64_Phdr);
  if (table_in_segment) header.e_phoff = new_offset_ + *table_in_segment;
  for (Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_PHDR) {
      segment.p_offset = header.e_phoff;
      segment.p_filesz = segment.p_memsz = table_size;
      if (table_in_segment) segment.p_vaddr = segment.p_paddr = new_address_ + *table_in_segment;
    }
    segment.p_offset = file_.new_offset(segment.p_offset);
    if (is_load(segment) && segment.p_align > page_size_ &&
        (segment.p_vaddr - segment.p_offset) % segment.p_align != 0)
      segment.p_align = page_size_;
  }

  Pieces added;
  if (new_segment_.size() != 0 || table_in_segment)
    added.add_zeros(new_offset_ - elf_end_).add(new_segment_);
  if (table_in_segment) {
    added.add(table_of(segments_));
  } else {
    file_.overwrite(header.e_phoff, table_of(segments_));
  }
  if (sections_.size() == elf_.sections.size()) {
    file_.overwrite(header.e_shoff, table_of(renumbered_sections()));
  } else {
    header.e_shoff = aligned_up(elf_end_ + added.size(), table_alignment);
    header.e_shnum = static_cast<uint16_t>(sections_.size());
    added.add_zeros(header.e_shoff - elf_end_ - added.size()).add(table_of(renumbered_sections()));
  }
  header.e_shstrndx = static_cast<uint16_t>(index_of(header.e_shstrndx));
  header.e_phnum = static_cast<uint16_t>(segments_.size());
  header.e_phoff = file_.new_offset(header.e_phoff);
  header.e_shoff = file_.new_offset(header.e_shoff);
  file_.overwrite_value(0, header);
  file_.replace(elf_end_, 0, std::move(added));
}

}  // namespace jitprobe::rewrite
