set(probe_sink_sources common/debug_log.cpp common/sink.cpp ../os/clock.cpp)
set(probe_calls_sources common/callers.cpp common/calls.cpp common/gpu_use.cpp
    common/image_in_use.cpp common/image_summary.cpp common/objects.cpp common/setting.cpp
    common/watched_calls.cpp ../cuda/image/vendor.cpp)
if(WIN32)
  include(windows.cmake)
  return()
endif()

# The probes live in other people's programs: they need no library but libc, and export only
# their entry points.
add_compile_options(-fno-exceptions -fno-rtti -fvisibility=hidden -fasynchronous-unwind-tables)
# Optimised in every build type: the wrappers rely on tail calls to know their caller.
add_compile_options(-O2)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(probe_sink OBJECT ${probe_sink_sources} common/linux/appending.cpp
            common/linux/system.cpp ../os/linux/file_status.cpp)
target_link_libraries(probe_sink PUBLIC jitprobe_headers)
add_library(probe_calls OBJECT ${probe_calls_sources} common/linux/elf_objects.cpp
            common/linux/symbols.cpp)
target_link_libraries(probe_calls PUBLIC jitprobe_headers)
set_target_properties(probe_sink probe_calls PROPERTIES ${unity_properties} UNITY_BUILD_BATCH_SIZE 0)

function(add_probe source)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${source}/exports.map")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${source}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/windows/[^/]*$")
  add_library(jitprobe_${source} MODULE ${sources})
  target_link_libraries(jitprobe_${source} PRIVATE probe_sink ${ARGN} ${CMAKE_DL_LIBS})
  target_link_options(jitprobe_${source} PRIVATE -static-libstdc++ -static-libgcc
    "LINKER:--as-needed,--no-undefined,-z,now,-z,nodelete,--version-script=${exports}")
  set_target_properties(jitprobe_${source} PROPERTIES ${unity_properties} UNITY_BUILD_BATCH_SIZE 0
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" LINK_DEPENDS "${exports}")
endfunction()

add_probe(loader probe_calls)
# Only on x86-64 does the loader have a folder that is not one of its usual ones.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(jitprobe_loader_name MODULE loader_name.cpp)
  target_link_options(jitprobe_loader_name PRIVATE -nostdlib)
  set_target_properties(jitprobe_loader_name PROPERTIES PREFIX "" OUTPUT_NAME ld-linux-x86-64
    SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  add_dependencies(jitprobe_loader jitprobe_loader_name)
  set_target_properties(jitprobe_loader PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
  # Unlike a RUNPATH, an RPATH also serves what its libc needs.
  target_link_options(jitprobe_loader PRIVATE LINKER:--disable-new-dtags)
endif()
add_library(jitprobe_tls_margin MODULE tls_margin.cpp)
target_link_libraries(jitprobe_tls_margin PRIVATE jitprobe_headers)
target_compile_options(jitprobe_tls_margin PRIVATE -fno-stack-protector)
target_link_options(jitprobe_tls_margin PRIVATE -nostdlib LINKER:--no-undefined)
set_target_properties(jitprobe_tls_margin PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
foreach(name entry copy)
  add_executable(jitprobe_${name} entry/${name}.cpp)
  target_link_libraries(jitprobe_${name} PRIVATE jitprobe_headers)
  # The compiler must not turn their loops into calls of a libc.
  target_compile_options(jitprobe_${name} PRIVATE -fno-stack-protector -fno-builtin)
  target_link_options(jitprobe_${name} PRIVATE -nostdlib -static)
  set_target_properties(jitprobe_${name} PROPERTIES OUTPUT_NAME jitprobe-${name}
    POSITION_INDEPENDENT_CODE OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endforeach()
if(TARGET cupti_headers)
  # Before glibc 2.34, pthread_once is in a library of its own, which the driver has loaded.
  add_probe(cupti probe_calls cupti_headers pthread)
endif()
if(TARGET nvtx_headers)
  add_probe(nvtx nvtx_headers)
endif()
