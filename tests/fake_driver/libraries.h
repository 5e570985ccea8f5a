// Shared libraries, for the fakes that are also built for Windows.
#pragma once

#include <string>

#ifdef _WIN32
#include <windows.h>

inline constexpr const char* driver_name = "nvcuda.dll";
inline constexpr const char* compiler_name = "nvptxJitCompiler64.dll";

inline void* open_library(const char* name) { return LoadLibraryA(name); }

inline void* symbol_of(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

inline void* library_holding(const void* address) {
  HMODULE library = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<const char*>(address),
                     &library);
  return library;
}

inline void* open_library_named_in(const std::string& variable) {
  const wchar_t* path = _wgetenv(std::wstring(variable.begin(), variable.end()).c_str());
  return path == nullptr ? nullptr : LoadLibraryW(path);
}
#else
#include <dlfcn.h>

inline constexpr const char* driver_name = "libcuda.so.1";
inline constexpr const char* compiler_name = "libnvidia-ptxjitcompiler.so.1";

// Always inlined, since the caller's own search path counts.
[[gnu::always_inline]] inline void* open_library(const char* name) {
  return dlopen(name, RTLD_NOW);
}

inline void* symbol_of(void* library, const char* name) { return dlsym(library, name); }

// By its path, since behind a shim its name leads to the shim.
inline void* library_holding(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

inline void* open_library_named_in(const std::string& variable) {
  const char* path = std::getenv(variable.c_str());
  return path == nullptr ? nullptr : dlopen(path, RTLD_NOW);
}
#endif
