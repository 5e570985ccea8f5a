#include "probe/common/image_summary.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>

#include "image/layout.h"
#include "probe/common/process_view.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

constexpr int max_entries = 256;
constexpr int max_link_inputs = 4096;
constexpr size_t max_ptx_preamble = size_t{64} * 1024;

// Appends all entries or none: half a list would lead to a wrong diagnosis.
bool append_container(const File& bytes, uint64_t at, Buffer& out) {
  image::ContainerHeader container{};
  if (!bytes.read_at(at, container) ||
      container.signature != image::ContainerHeader::expected_signature) {
    return false;
  }
  const size_t start = out.view().size();
  at += sizeof container;
  uint64_t room = container.entries_size;
  for (int count = 0; room != 0; ++count) {
    image::EntryHeader header{};
    if (count == max_entries || !bytes.read_at(at, header) || !image::fits_in(header, room)) {
      out.resize(start);
      return false;
    }
    if (count != 0) out.append(" ");
    image::append_entry(out, image::entry_of(header));
    at += header.header_size + header.padded_size;
    room -= header.header_size + header.padded_size;
  }
  return true;
}

void append_link_inputs(const File& memory, uint64_t list, Buffer& out) {
  for (int count = 0; count < max_link_inputs; ++count, list += sizeof list) {
    uint64_t container = 0;
    if (!memory.read_at(list, container) || container == 0) return;
    if (count != 0) out.append("|");
    append_container(memory, container, out);
  }
}

void read_text(const File& bytes, uint64_t at, size_t limit, Buffer& out) {
  if (char* room = out.reserve(limit)) out.resize(strnlen(room, bytes.read_at(at, room, limit)));
}

void append_image(const File& bytes, uint64_t at, Buffer& out) {
  if (append_container(bytes, at, out)) return;
  Elf64_Ehdr elf{};
  auto entry = bytes.read_at(at, elf) ? image::entry_of_cubin(elf) : std::nullopt;
  if (!entry) {
    Buffer text;
    read_text(bytes, at, max_ptx_preamble, text);
    entry = image::entry_of_ptx(text.view());
  }
  if (entry) image::append_entry(out, *entry);
}

}  // namespace

void summarise_image_in_memory(uintptr_t image, ImageSummary& summary) {
  const File memory("/proc/self/mem", O_RDONLY);
  image::WrapperHeader wrapper{};
  if (memory.read_at(image, wrapper) && wrapper.magic == image::WrapperHeader::expected_magic) {
    image = wrapper.container;
    if (wrapper.version == image::WrapperHeader::device_link_version) {
      append_link_inputs(memory, wrapper.link_inputs, summary.link_inputs);
    }
  }
  summary.address = locate(image, summary.file);
  append_image(memory, image, summary.entries);
}

void read_text_in_memory(uintptr_t address, Buffer& out) {
  read_text(File("/proc/self/mem", O_RDONLY), address, PATH_MAX, out);
}

void summarise_image_in_file(uintptr_t path, ImageSummary& summary) {
  Buffer name;
  read_text_in_memory(path, name);
  struct stat status {};
  // Opening a pipe could take the driver's input away.
  if (stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const File file(name.c_str(), O_RDONLY);
  append_full_path(summary.file, name.c_str(), file);
  append_image(file, 0, summary.entries);
}

}  // namespace jitprobe::probe
