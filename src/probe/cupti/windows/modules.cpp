// The list of objects.h, from the process's DLLs. It takes no lock of the loader's, which a DllMain
// may hold while it waits for the driver.
#include <cerrno>

#include "cuda/image/vendor.h"
#include "os/windows/win32.h"
#include "probe/common/objects.h"
#include "probe/common/system.h"
#include "probe/common/windows/guarded.h"
#include "support/views.h"

// It needs windows.h first.
#include <psapi.h>

namespace jitprobe::probe {
namespace {

using Role = LoadedObject::Role;

std::atomic<bool> is_refreshing{false};
std::atomic<uint64_t> changes{1};  // Loads and unloads, if Windows reports them.
uint64_t known_changes = 0;

bool starts_like(std::string_view name, std::string_view prefix) {
  return equal_ignoring_case(first(name, prefix.size()), prefix);
}

Role role_of(std::string_view path) {
  const std::string_view name = base_name(path);
  if (image::is_libcuda(path)) return Role::driver;
  if (starts_like(name, "cupti64_")) return Role::cupti;
  if (starts_like(name, "jitprobe_")) return Role::probe;
  for (const char* part : {"ntdll.", "kernel32.", "kernelbase.", "ucrtbase", "msvcrt."}) {
    if (starts_like(name, part)) return Role::libc;
  }
  return Role::other;
}

// The headers are copied, since another thread may unload the DLL meanwhile.
bool read_headers(uintptr_t base, IMAGE_NT_HEADERS64& headers, uintptr_t& sections) {
  IMAGE_DOS_HEADER stub{};
  if (OwnMemory().read_at(base, &stub, sizeof stub) != sizeof stub) return false;
  const uintptr_t at = base + static_cast<uintptr_t>(stub.e_lfanew);
  if (OwnMemory().read_at(at, &headers, sizeof headers) != sizeof headers) return false;
  sections =
      at + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + headers.FileHeader.SizeOfOptionalHeader;
  return true;
}

bool take_layout(LoadedObject& object, uintptr_t base) {
  IMAGE_NT_HEADERS64 headers{};
  uintptr_t at = 0;
  if (!read_headers(base, headers, at)) return false;
  object.base = base;
  object.extent = {base, base + headers.OptionalHeader.SizeOfImage};
  // Up to the first section that cannot be read, which few files have.
  object.readable = {object.extent};
  for (IMAGE_SECTION_HEADER section{}; headers.FileHeader.NumberOfSections-- > 0;
       at += sizeof section) {
    if (OwnMemory().read_at(at, &section, sizeof section) != sizeof section) return false;
    if ((section.Characteristics & IMAGE_SCN_MEM_READ) == 0)
      object.readable[0].end = std::min(object.readable[0].end, base + section.VirtualAddress);
  }
  return true;
}

void note_module(HMODULE module) {
  const auto base = reinterpret_cast<uintptr_t>(module);
  const std::string path = os::file_of_module(GetCurrentProcess(), module);
  LoadedObject* object = newest_object();
  while (object != nullptr && !(object->loaded && object->base == base && object->path == path))
    object = object->older;
  if (object == nullptr) {
    object = path.empty() ? nullptr : find_or_make_object(path);
    if (object == nullptr || !take_layout(*object, base)) return;
    object->role = module == GetModuleHandleW(nullptr) ? Role::executable : role_of(path);
    object->is_vendor_library = object->role == Role::driver || image::is_vendor_library(path);
    object->loaded = true;
  }
  object->last_seen = known_changes;
}

void list_modules() {
  static std::array<HMODULE, 4096> modules;
  DWORD bytes = 0;
  if (EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof modules, &bytes) == 0) {
    ++changes;  // It may fail while a DLL is being loaded.
    return;
  }
  for (HMODULE module : std::span(modules.data(), std::min(bytes / sizeof(void*), modules.size())))
    note_module(module);
  for (LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
    if (object->last_seen != known_changes) object->loaded = false;
  }
}

// It may call nothing in another module.
void CALLBACK count_change(ULONG /*reason*/, const void* /*dll*/, void* /*context*/) { ++changes; }

bool ask_for_notifications() {
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&known_changes), &own);
  using Register = LONG NTAPI(ULONG, decltype(&count_change), void*, void**);
  auto* const subscribe = reinterpret_cast<Register*>(reinterpret_cast<void*>(
      GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "LdrRegisterDllNotification")));
  void* cookie = nullptr;
  return own != nullptr && subscribe != nullptr &&
         subscribe(0, count_change, nullptr, &cookie) == 0;
}

}  // namespace

void refresh_objects() {
  static const bool is_notified = ask_for_notifications();
  // The wait has an end, since Windows kills other threads at the exit, whatever they hold.
  for (int tries_left = 50; is_refreshing.exchange(true); Sleep(1)) {
    if (--tries_left == 0) return;
  }
  if (!is_notified) ++changes;
  if (known_changes != changes) {
    known_changes = changes;
    unless_out_of_memory(list_modules);
  }
  is_refreshing = false;
}

char** target_environment() { return own_environment(); }

int* target_errno() { return &errno; }

// The names that the probe asks for are literals, and so end with a zero byte.
void* exported_address(const LoadedObject& object, std::string_view name) {
  return reinterpret_cast<void*>(
      GetProcAddress(reinterpret_cast<HMODULE>(object.base), name.data()));
}

// The object has a frame on this thread's stack, so it stays loaded.
std::string_view function_holding(const LoadedObject& object, uintptr_t address) {
  IMAGE_NT_HEADERS64 headers{};
  uintptr_t sections = 0;
  DWORD64 base = 0;
  const RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(address, &base, nullptr);
  if (function == nullptr || !read_headers(object.base, headers, sections)) return {};
  const DWORD table =
      headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress;
  if (table == 0) return {};
  const auto& exports = *reinterpret_cast<const IMAGE_EXPORT_DIRECTORY*>(base + table);
  const auto* addresses = reinterpret_cast<const DWORD*>(base + exports.AddressOfFunctions);
  const auto* names = reinterpret_cast<const DWORD*>(base + exports.AddressOfNames);
  const auto* ordinals = reinterpret_cast<const WORD*>(base + exports.AddressOfNameOrdinals);
  for (DWORD index = 0; index < exports.NumberOfNames; ++index) {
    if (addresses[ordinals[index]] == function->BeginAddress)
      return reinterpret_cast<const char*>(base + names[index]);
  }
  return {};
}

}  // namespace jitprobe::probe
