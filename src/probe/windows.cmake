# The two sources that Windows has, each one DLL that needs only Windows' own.
function(add_probe source)
  file(GLOB sources CONFIGURE_DEPENDS "${source}/*.cpp" "${source}/windows/*.cpp")
  add_library(jitprobe_${source} MODULE ${sources} ${ARGN} ${probe_sink_sources}
              common/windows/system.cpp ../os/windows/file_status.cpp ../os/windows/win32.cpp)
  target_link_libraries(jitprobe_${source} PRIVATE jitprobe_headers ${source}_headers)
  set_target_properties(jitprobe_${source} PROPERTIES ${unity_properties} UNITY_BUILD_BATCH_SIZE 0
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  install(TARGETS jitprobe_${source} DESTINATION .)
endfunction()

if(TARGET cupti_headers)
  add_probe(cupti ${probe_calls_sources})
endif()
if(TARGET nvtx_headers)
  add_probe(nvtx)
endif()
