add_library(jitprobe_headers INTERFACE)
target_include_directories(jitprobe_headers INTERFACE . ../include)
target_compile_definitions(jitprobe_headers INTERFACE
  JITPROBE_VERSION="${PROJECT_VERSION}"
  JITPROBE_LOADER_PROBE="libjitprobe_loader.so"
  JITPROBE_TLS_MARGIN="libjitprobe_tls_margin.so"
  JITPROBE_ENTRY="jitprobe-entry"
  JITPROBE_CUPTI_PROBE="$<IF:$<BOOL:${WIN32}>,jitprobe_cupti.dll,libjitprobe_cupti.so>"
  JITPROBE_NVTX_PROBE="$<IF:$<BOOL:${WIN32}>,jitprobe_nvtx.dll,libjitprobe_nvtx.so>")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER sources EXCLUDE REGEX "^(probe/|commands/main.cpp)")
if(WIN32)
  include(windows.cmake)
else()
  list(FILTER sources EXCLUDE REGEX "/windows/")
endif()
add_subdirectory(probe)
add_library(jitprobe_core STATIC ${sources})
target_link_libraries(jitprobe_core PUBLIC jitprobe_headers jitprobe_libraries)
target_compile_definitions(jitprobe_core PRIVATE JITPROBE_BIN_TO_PRIVATE="${bin_to_private}")

# Most of a file's compile time goes into the standard headers, so each subfolder is compiled as
# one unit. Two files of a subfolder therefore cannot define the same private function.
set_target_properties(jitprobe_core PROPERTIES ${unity_properties} UNITY_BUILD_MODE GROUP)
foreach(name IN LISTS sources)
  get_filename_component(folder "${name}" DIRECTORY)
  string(MAKE_C_IDENTIFIER "${folder}" folder)
  # These compile the code of a header-only library, which should not be repeated on each edit.
  if(NOT name MATCHES "^(support/format|commands/common/flags|cuda/frameworks/knowledge)[.]cpp$")
    set_source_files_properties("${name}" PROPERTIES UNITY_GROUP ${folder})
  endif()
endforeach()

function(embed output inputs header namespace)
  add_custom_command(
    OUTPUT ${output}
    COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${inputs}" -DOUTPUT=${output} -DHEADER=${header}
            -DNAMESPACE=${namespace} ${ARGN} -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    DEPENDS ${inputs} ../cmake/Embed.cmake
    VERBATIM)
  target_sources(jitprobe_core PRIVATE ${output})
endfunction()

# At -O2, GCC 14 sees an overrun in fmt 9's big integers that cannot happen.
set_source_files_properties(support/format.cpp PROPERTIES COMPILE_OPTIONS -Wno-array-bounds)

file(GLOB page_files CONFIGURE_DEPENDS render/page/*.html render/page/*.css render/page/*.js)
embed(page_assets.cpp "${page_files}" render/page/assets.h jitprobe::render::page)
file(GLOB place_files CONFIGURE_DEPENDS ../places/*.toml)
embed(place_files.cpp "${place_files}" cuda/frameworks/knowledge.h jitprobe -DTABLE=place_files)

embed(overlay_script.cpp "${CMAKE_CURRENT_SOURCE_DIR}/commands/compare/fixes/sitecustomize.py"
      commands/compare/fixes/python_overlay.h jitprobe::commands::compare)

add_executable(jitprobe commands/main.cpp)
target_link_libraries(jitprobe PRIVATE jitprobe_core)
if(JITPROBE_STATIC_RUNTIME)
  target_link_options(jitprobe PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(jitprobe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
