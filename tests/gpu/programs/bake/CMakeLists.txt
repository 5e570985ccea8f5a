# Objects that tests/gpu/bakes.py links in many ways, and then bakes.
set(both -c -Xcompiler -fPIC)
set(older -gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=compute_80)
set(many -gencode arch=compute_75,code=sm_75 ${older} ${native})
foreach(part 1 2)
  add_nvcc_output(ptx${part}.o SOURCES part.cu FLAGS ${both} -DPART=${part} ${ptx})
  add_nvcc_output(rdc${part}.o SOURCES part.cu FLAGS ${both} -DPART=${part} -rdc=true ${ptx})
  add_nvcc_output(older_rdc${part}.o SOURCES part.cu FLAGS ${both} -DPART=${part} -rdc=true ${older})
  add_nvcc_output(many${part}.o SOURCES part.cu FLAGS ${both} -DPART=${part} ${many})
endforeach()
add_nvcc_output(debug1.o SOURCES part.cu FLAGS ${both} -DPART=1 -G ${older})
add_nvcc_output(unfused1.o SOURCES part.cu FLAGS ${both} -DPART=1 -fmad=false ${ptx})
set(here "${CMAKE_CURRENT_BINARY_DIR}")
foreach(kind rdc older_rdc)
  set(flags ${older})
  if(kind STREQUAL rdc)
    set(flags ${ptx})
  endif()
  add_nvcc_output(${kind}_link.o SOURCES "${here}/${kind}1.o" "${here}/${kind}2.o"
                  FLAGS -dlink -Xcompiler -fPIC ${flags})
  add_dependencies(nvcc_${kind}_link_o nvcc_${kind}1_o nvcc_${kind}2_o)
endforeach()

add_library(bake_host STATIC host.cpp)
add_library(bake_main STATIC main.cpp)
set_target_properties(bake_host bake_main PROPERTIES POSITION_INDEPENDENT_CODE ON)

# In steps, since a clang that is older than the toolkit cannot drive its tools.
find_program(JITPROBE_CLANG clang++)
if(JITPROBE_CLANG)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/clang_part.cu")
  set(clang "${JITPROBE_CLANG}" -x cuda -O2 -w -nocudainc -nocudalib --cuda-gpu-arch=sm_75 "${source}")
  add_custom_command(
    OUTPUT clang1.o
    COMMAND ${clang} --cuda-device-only -S -Xclang -target-feature -Xclang +ptx70 -o clang.ptx
    COMMAND "${JITPROBE_NVCC}" -fatbin ${ptx} clang.ptx -o clang.fatbin
    COMMAND ${clang} --cuda-host-only -c -fPIC -Xclang -target-sdk-version=11.0
            -Xclang -fcuda-include-gpubinary -Xclang clang.fatbin -o clang1.o
    DEPENDS "${source}"
    VERBATIM)
  add_custom_target(clang_part ALL DEPENDS clang1.o)
endif()
