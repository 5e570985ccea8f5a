#include "probe/common/image_summary.h"

#include <fcntl.h>

#include "cuda/image/layout.h"
#include "probe/common/objects.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

constexpr int max_entries = 256;
constexpr size_t max_name = 4096;
constexpr int max_link_inputs = 4096;
constexpr size_t max_ptx_preamble = size_t{64} * 1024;

// The target's memory. What lies in a loaded file is read in place, and the rest through the
// system.
class Memory {
 public:
  size_t read_at(uint64_t address, void* into, size_t size) const {
    if (!known_.holds(address)) known_ = {address, address + readable_bytes_at(address)};
    if (size <= known_.end - address) {
      std::memcpy(into, reinterpret_cast<const void*>(address), size);
      return size;
    }
    return own_.read_at(address, into, size);
  }

  template <class Value>
  bool read_at(uint64_t address, Value& value) const {
    return read_at(address, &value, sizeof value) == sizeof value;
  }

 private:
  mutable AddressRange known_;
  OwnMemory own_;
};

// Appends all entries or none: half a list would lead to a wrong diagnosis.
template <class Bytes>
bool append_container(const Bytes& bytes, uint64_t at, Buffer& out) {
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

void append_link_inputs(const Memory& memory, uint64_t list, Buffer& out) {
  for (int count = 0; count < max_link_inputs; ++count, list += sizeof list) {
    uint64_t container = 0;
    if (!memory.read_at(list, container) || container == 0) return;
    if (count != 0) out.append("|");
    append_container(memory, container, out);
  }
}

template <class Bytes>
void read_text(const Bytes& bytes, uint64_t at, size_t limit, Buffer& out) {
  if (char* room = out.reserve(limit)) out.resize(strnlen(room, bytes.read_at(at, room, limit)));
}

template <class Bytes>
void append_image(const Bytes& bytes, uint64_t at, Buffer& out) {
  if (append_container(bytes, at, out)) return;
  Elf64_Ehdr elf{};
  auto entry = bytes.read_at(at, elf) ? image::entry_of_cubin(elf) : std::nullopt;
  if (!entry) entry = image::entry_of_tile_ir({reinterpret_cast<const char*>(&elf), sizeof elf});
  if (!entry) {
    Buffer text;
    read_text(bytes, at, max_ptx_preamble, text);
    entry = image::entry_of_ptx(text.view());
  }
  if (entry) image::append_entry(out, *entry);
}

}  // namespace

void summarise_image_in_memory(uintptr_t image, ImageSummary& summary) {
  if (image == 0) return;
  const Memory memory;
  image::WrapperHeader wrapper{};
  if (memory.read_at(image, wrapper) && wrapper.magic == image::WrapperHeader::expected_magic) {
    image = wrapper.container;
    if (wrapper.version == image::WrapperHeader::device_link_version) {
      append_link_inputs(memory, wrapper.link_inputs, summary.link_inputs);
    }
  }
  if (const LoadedObject* object = object_holding(image)) {
    summary.file.append(object->path);
    summary.address = image - object->base;
  }
  append_image(memory, image, summary.entries);
}

void read_text_in_memory(uintptr_t address, Buffer& out) {
  read_text(Memory(), address, max_name, out);
}

void summarise_image_in_file(uintptr_t path, ImageSummary& summary) {
  Buffer given;
  read_text_in_memory(path, given);
  Buffer name;
  append_programs_path(name, given.c_str());
  if (!is_plain_file(name.c_str())) return;
  const File file(name.c_str(), O_RDONLY);
  append_full_path(summary.file, name.c_str(), file);
  append_image(file, 0, summary.entries);
}

}  // namespace jitprobe::probe
