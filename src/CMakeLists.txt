add_library(jitprobe_headers INTERFACE)
target_include_directories(jitprobe_headers INTERFACE . ../include)
target_compile_definitions(jitprobe_headers INTERFACE
  JITPROBE_VERSION="${PROJECT_VERSION}"
  JITPROBE_LOADER_PROBE="libjitprobe_loader.so"
  JITPROBE_TLS_MARGIN="libjitprobe_tls_margin.so"
  JITPROBE_CUPTI_PROBE="libjitprobe_cupti.so"
  JITPROBE_NVTX_PROBE="libjitprobe_nvtx.so")

add_subdirectory(probe)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(JITPROBE_RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_path(JITPROBE_ARCHIVE_INCLUDE archive.h REQUIRED)
# Loading these as shared libraries would add over a millisecond to every start that is recorded.
option(JITPROBE_STATIC_RUNTIME "Link the C++ library and the libraries below statically" ON)
if(JITPROBE_STATIC_RUNTIME)
  set(static_lz4 liblz4.a)
  set(static_zstd libzstd.a)
  set(static_utf8proc libutf8proc.a)
  set(static_nettle libnettle.a)
endif()
find_library(JITPROBE_LZ4 NAMES ${static_lz4} lz4 REQUIRED)
find_library(JITPROBE_ZSTD NAMES ${static_zstd} zstd REQUIRED)
find_library(JITPROBE_UTF8PROC NAMES ${static_utf8proc} utf8proc REQUIRED)
find_library(JITPROBE_NETTLE NAMES ${static_nettle} nettle REQUIRED)
find_path(JITPROBE_NETTLE_INCLUDE nettle/sha2.h REQUIRED)
# elfutils, and in a static link what it reads compressed sections with.
find_path(JITPROBE_ELFUTILS_INCLUDE elfutils/libdw.h REQUIRED)
set(elfutils)
foreach(name IN ITEMS dw elf z)
  if(JITPROBE_STATIC_RUNTIME)
    find_library(JITPROBE_LIB_${name} NAMES lib${name}.a ${name} REQUIRED)
  else()
    find_library(JITPROBE_LIB_${name} NAMES ${name} REQUIRED)
  endif()
  list(APPEND elfutils "${JITPROBE_LIB_${name}}")
endforeach()
find_path(JITPROBE_UTF8PROC_INCLUDE utf8proc.h REQUIRED)
find_path(JITPROBE_LZ4_INCLUDE lz4.h REQUIRED)
find_path(JITPROBE_ZSTD_INCLUDE zstd.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(probe/|commands/main.cpp)")
add_library(jitprobe_core STATIC ${sources})
target_link_libraries(jitprobe_core PUBLIC jitprobe_headers
  PRIVATE ${elfutils} "${JITPROBE_LZ4}" "${JITPROBE_ZSTD}" "${JITPROBE_UTF8PROC}" "${JITPROBE_NETTLE}"
          ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json CLI11::CLI11)
# Of libarchive only the headers: cuda/binaries/libarchive.cpp loads it when it meets an archive.
target_include_directories(jitprobe_core SYSTEM
  PUBLIC $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE "${JITPROBE_RAPIDJSON_INCLUDE}" "${JITPROBE_LZ4_INCLUDE}" "${JITPROBE_ZSTD_INCLUDE}"
          "${JITPROBE_UTF8PROC_INCLUDE}" "${JITPROBE_ARCHIVE_INCLUDE}"
          "${JITPROBE_ELFUTILS_INCLUDE}" "${JITPROBE_NETTLE_INCLUDE}")
target_compile_definitions(jitprobe_core PRIVATE JITPROBE_BIN_TO_PRIVATE="${bin_to_private}")
# -O2 takes much longer to compile this code, and speeds up only the largest reports, by a tenth
# or so. The probes keep it, since they run inside the target.
target_compile_options(jitprobe_core PRIVATE $<$<CONFIG:Release>:-O1>)

# Most of a file's compile time goes into the standard headers, so each folder is compiled as one
# unit. Two files of a folder therefore cannot give a private function the same name and arguments.
set_target_properties(jitprobe_core PROPERTIES ${unity_properties} UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
  string(REGEX MATCH "^[a-z]+" folder "${name}")
  # These two compile the code of a header-only library, which should not be repeated on each edit.
  if(NOT name MATCHES "^(support/format|commands/common/flags)[.]cpp$")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
  endif()
endforeach()

file(GLOB page_files CONFIGURE_DEPENDS render/page/*.html render/page/*.css render/page/*.js)
add_custom_command(
  OUTPUT page_assets.cpp
  COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${page_files}" -DOUTPUT=page_assets.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${page_files} ../cmake/Embed.cmake
  VERBATIM)
target_sources(jitprobe_core PRIVATE page_assets.cpp)

add_executable(jitprobe commands/main.cpp)
target_link_libraries(jitprobe PRIVATE jitprobe_core)
if(JITPROBE_STATIC_RUNTIME)
  target_link_options(jitprobe PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(jitprobe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
