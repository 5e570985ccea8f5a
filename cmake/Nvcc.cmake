# Finds the CUDA toolkit, which is optional, and builds device code with exact flags.
# CMake's CUDA language is not used: it adds architectures of its own, and those are the subject.

if(JITPROBE_USE_TOOLKIT)
  find_program(JITPROBE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH
               PATHS /usr/local/cuda "${PROJECT_SOURCE_DIR}/.toolchain" PATH_SUFFIXES bin)
  if(JITPROBE_NVCC)
    get_filename_component(toolkit "${JITPROBE_NVCC}/../.." ABSOLUTE)
  endif()
  set(search HINTS ${toolkit} PATH_SUFFIXES
      include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include" extras/CUPTI/include)
  find_path(JITPROBE_CUDA_INCLUDE cuda.h ${search})
  find_path(JITPROBE_CUPTI_INCLUDE cupti.h ${search})
  find_path(JITPROBE_NVTX_INCLUDE nvtx3/nvToolsExt.h ${search})
else()
  foreach(part NVCC CUDA_INCLUDE CUPTI_INCLUDE NVTX_INCLUDE)
    set(JITPROBE_${part} "")
  endforeach()
endif()

if(JITPROBE_CUDA_INCLUDE AND JITPROBE_CUPTI_INCLUDE)
  add_library(cupti_headers INTERFACE)
  target_include_directories(cupti_headers SYSTEM INTERFACE "${JITPROBE_CUDA_INCLUDE}"
                             "${JITPROBE_CUPTI_INCLUDE}")
  # MinGW lacks this word of Microsoft's compiler. probe/cupti/jit_records.cpp checks the layout.
  target_compile_options(cupti_headers INTERFACE $<$<BOOL:${WIN32}>:-D__pragma\(x\)=>)
else()
  message(NOTICE "No CUPTI headers: left out the probe's CUPTI source, so only the loader records")
endif()
if(JITPROBE_NVTX_INCLUDE)
  add_library(nvtx_headers INTERFACE)
  target_include_directories(nvtx_headers SYSTEM INTERFACE "${JITPROBE_NVTX_INCLUDE}")
else()
  message(NOTICE "No NVTX headers: left out the probe's NVTX source, so reports have no phases")
endif()
if(NOT JITPROBE_NVCC)
  message(NOTICE "No nvcc: left out the example and the CUDA test programs")
endif()

# add_nvcc_output(<file> SOURCES <file>... [FLAGS <flag>...] [DEPENDS <file>...])
function(add_nvcc_output output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS;DEPENDS")
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${JITPROBE_NVCC}" -std=c++17 -O2 -Wno-deprecated-gpu-targets -o "${output}"
            ${arg_SOURCES} ${arg_FLAGS}
    DEPENDS ${arg_SOURCES} ${arg_DEPENDS}
    VERBATIM)
  string(MAKE_C_IDENTIFIER "nvcc_${output}" target)
  add_custom_target(${target} ALL DEPENDS "${output}")
endfunction()
