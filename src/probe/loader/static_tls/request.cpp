#include "probe/loader/static_tls/request.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

#include "probe/common/symbols.h"

namespace jitprobe::probe {
namespace {

struct Request {
  const LoadedObject* library;
  uintptr_t* table_entry;  // The values of DT_RELA and DT_RELASZ,
  uintptr_t* size_entry;
  uintptr_t own_table;  // and what they were.
  uintptr_t own_size;
  uintptr_t offset;  // The loader writes the relocation's result here.
  Request* older;
};

Request* newest_request = nullptr;

}  // namespace

bool request_static_tls(const LoadedObject& library, uint32_t relocation_type) {
  ElfW(Dyn)* table = dynamic_entry(library, DT_RELA);
  ElfW(Dyn)* size = dynamic_entry(library, DT_RELASZ);
  void* memory = allocate_forever(sizeof(Request));
  if (table == nullptr || size == nullptr || !library.dynamic_section_is_writable ||
      memory == nullptr)
    return false;
  std::span own(reinterpret_cast<const ElfW(Rela)*>(table->d_un.d_ptr),
                size->d_un.d_val / sizeof(ElfW(Rela)));
  // Some linkers count the PLT's relocations in, and the loader then leaves them out.
  const auto plt = plt_relocations(library);
  if (own.data() + own.size() == plt.data() + plt.size() && plt.size() <= own.size())
    own = own.first(own.size() - plt.size());

  const size_t copy_size = own.size_bytes() + sizeof(ElfW(Rela));
  void* pages =
      mmap(nullptr, copy_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return false;
  newest_request = new (memory)
      Request{&library, &table->d_un.d_ptr, &size->d_un.d_val, table->d_un.d_ptr, size->d_un.d_val,
              0,        newest_request};
  // Symbol 0 stands for the library's own TLS.
  *std::ranges::copy(own, static_cast<ElfW(Rela)*>(pages)).out = {
      reinterpret_cast<uintptr_t>(&newest_request->offset) - library.base,
      ELF64_R_INFO(0, relocation_type), 0};
  table->d_un.d_ptr = reinterpret_cast<uintptr_t>(pages);
  size->d_un.d_val = copy_size;
  return true;
}

void restore_relocations() {
  for (const Request* request = std::exchange(newest_request, nullptr); request != nullptr;
       request = request->older) {
    void* pages = reinterpret_cast<void*>(*request->table_entry);
    const size_t size = *request->size_entry;
    if (write_relocated(*request->library, request->table_entry, request->own_table) &&
        write_relocated(*request->library, request->size_entry, request->own_size))
      munmap(pages, size);
  }
}

}  // namespace jitprobe::probe
