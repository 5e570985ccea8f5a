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

# One library a folder. Data flows down this list, and an include never points down it.
function(add_part folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_library(jitprobe_${folder} STATIC ${sources})
  target_link_libraries(jitprobe_${folder} PUBLIC jitprobe_headers ${ARGN})
endfunction()

add_part(support)
target_include_directories(jitprobe_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
add_part(trace jitprobe_support)
target_include_directories(jitprobe_trace SYSTEM PRIVATE "${JITPROBE_RAPIDJSON_INCLUDE}")
add_part(image jitprobe_support "${JITPROBE_LZ4}" "${JITPROBE_ZSTD}")
target_include_directories(jitprobe_image SYSTEM PRIVATE "${JITPROBE_LZ4_INCLUDE}"
                           "${JITPROBE_ZSTD_INCLUDE}")
add_part(cache jitprobe_image)
add_part(driver jitprobe_image ${CMAKE_DL_LIBS})
add_part(launch jitprobe_trace jitprobe_image)
set_source_files_properties(launch/probe_setup.cpp PROPERTIES
  COMPILE_DEFINITIONS JITPROBE_BIN_TO_PRIVATE="${bin_to_private}")
add_part(collect jitprobe_trace jitprobe_cache jitprobe_driver)
# Headers only: collect/archives.cpp loads the library when it meets an archive.
target_include_directories(jitprobe_collect SYSTEM PRIVATE "${JITPROBE_ARCHIVE_INCLUDE}")
add_part(analysis jitprobe_trace jitprobe_image)
add_part(warm jitprobe_analysis jitprobe_collect)
add_part(doctor jitprobe_analysis jitprobe_collect jitprobe_launch)
add_part(repro jitprobe_analysis jitprobe_collect jitprobe_launch)
add_part(report jitprobe_warm jitprobe_doctor jitprobe_repro nlohmann_json::nlohmann_json)

file(GLOB page_files CONFIGURE_DEPENDS report/page/*.html report/page/*.css report/page/*.js)
add_custom_command(
  OUTPUT page_assets.cpp
  COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${page_files}" -DOUTPUT=page_assets.cpp
          -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${page_files} ../cmake/Embed.cmake
  VERBATIM)
target_sources(jitprobe_report PRIVATE page_assets.cpp)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(jitprobe ${cli_sources})
target_link_libraries(jitprobe PRIVATE jitprobe_report CLI11::CLI11)
if(JITPROBE_STATIC_RUNTIME)
  target_link_options(jitprobe PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(jitprobe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
