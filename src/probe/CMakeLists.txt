# The probes live in other people's programs: they need no library but libc, and export only
# their entry points.
add_compile_options(-fno-exceptions -fno-rtti -fvisibility=hidden -fasynchronous-unwind-tables)
# Optimised in every build type: the wrappers rely on tail calls to know their caller.
add_compile_options(-O2)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(probe_common OBJECT
  common/calls.cpp common/image_summary.cpp common/setting.cpp common/sink.cpp common/system.cpp)
target_link_libraries(probe_common PUBLIC jitprobe_headers)

function(add_probe source)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${source}/exports.map")
  list(TRANSFORM ARGN PREPEND "${source}/")
  add_library(jitprobe_${source} MODULE ${ARGN})
  target_link_libraries(jitprobe_${source} PRIVATE probe_common ${CMAKE_DL_LIBS})
  target_link_options(jitprobe_${source} PRIVATE -static-libstdc++ -static-libgcc
    "LINKER:--as-needed,--no-undefined,-z,now,-z,nodelete,--version-script=${exports}")
  set_target_properties(jitprobe_${source} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" LINK_DEPENDS "${exports}")
endfunction()

add_probe(loader audit.cpp cupti_on_demand.cpp library_timing.cpp objects.cpp restart.cpp
          static_tls.cpp wrappers.cpp ../../image/selection.cpp)

if(TARGET cupti_headers)
  add_probe(cupti api.cpp injection.cpp jit_records.cpp loaded_files.cpp process_view.cpp)
  target_link_libraries(jitprobe_cupti PRIVATE cupti_headers)
endif()
