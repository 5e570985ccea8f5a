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
option(JITPROBE_STATIC_RUNTIME "Link the C++ library, LZ4 and Zstandard statically" ON)
if(JITPROBE_STATIC_RUNTIME)
  set(static_lz4 liblz4.a)
  set(static_zstd libzstd.a)
endif()
find_library(JITPROBE_LZ4 NAMES ${static_lz4} lz4 REQUIRED)
find_library(JITPROBE_ZSTD NAMES ${static_zstd} zstd REQUIRED)
find_path(JITPROBE_LZ4_INCLUDE lz4.h REQUIRED)
find_path(JITPROBE_ZSTD_INCLUDE zstd.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(probe/|commands/main.cpp)")
add_library(jitprobe_core STATIC ${sources})
target_link_libraries(jitprobe_core PUBLIC jitprobe_headers
  PRIVATE "${JITPROBE_LZ4}" "${JITPROBE_ZSTD}" ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json CLI11::CLI11)
target_include_directories(jitprobe_core SYSTEM
  PUBLIC $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE "${JITPROBE_RAPIDJSON_INCLUDE}" "${JITPROBE_LZ4_INCLUDE}" "${JITPROBE_ZSTD_INCLUDE}"
          "${JITPROBE_ARCHIVE_INCLUDE}")
set_source_files_properties(record/launch/probe_setup.cpp PROPERTIES
  COMPILE_DEFINITIONS JITPROBE_BIN_TO_PRIVATE="${bin_to_private}")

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
