#include "probe/cupti/loaded_files.h"

#include <link.h>
#include <unwind.h>

#include <span>

#include "support/views.h"

namespace jitprobe::probe {
namespace {

template <class Predicate>
std::optional<LoadedFile> find_file(Predicate matches) {
  struct Search {
    Predicate& matches;
    std::optional<LoadedFile> found;
  } search{matches, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* data) {
        auto& state = *static_cast<Search*>(data);
        if (!state.matches(*info)) return 0;
        state.found = LoadedFile{info->dlpi_name, info->dlpi_addr};
        return 1;
      },
      &search);
  return search.found;
}

_Unwind_Reason_Code stop_at_caller(_Unwind_Context* frame, void* result) {
  const uintptr_t address = _Unwind_GetIP(frame);
  const auto file = find_file_holding(address);
  if (!file) return _URC_END_OF_STACK;
  for (const char* inner : {"libcuda.so", "libcudart.so", "libcupti", JITPROBE_CUPTI_PROBE}) {
    if (base_name(file->name).starts_with(inner)) return _URC_NO_REASON;
  }
  *static_cast<uintptr_t*>(result) = address;
  return _URC_END_OF_STACK;
}

}  // namespace

std::optional<LoadedFile> find_file_holding(uintptr_t address) {
  return find_file([address](const dl_phdr_info& info) {
    return std::ranges::any_of(
        std::span(info.dlpi_phdr, info.dlpi_phnum), [&](const ElfW(Phdr) & segment) {
          return segment.p_type == PT_LOAD &&
                 address - (info.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
        });
  });
}

std::optional<LoadedFile> find_file_named(std::string_view prefix) {
  return find_file(
      [prefix](const dl_phdr_info& info) { return base_name(info.dlpi_name).starts_with(prefix); });
}

uintptr_t find_caller_of_driver() {
  uintptr_t caller = 0;
  _Unwind_Backtrace(stop_at_caller, &caller);
  return caller;
}

}  // namespace jitprobe::probe
