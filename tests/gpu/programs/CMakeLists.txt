# Programs with a planted cause. "native" is the architecture of the GPU under test, and "foreign"
# one whose machine code that GPU cannot run.
set(JITPROBE_TEST_ARCH 90 CACHE STRING "Architecture of the GPU that the tests run on")
if(JITPROBE_TEST_ARCH LESS 80)
  set(foreign_arch 80)
else()
  set(foreign_arch 75)
endif()
set(native -gencode arch=compute_${JITPROBE_TEST_ARCH},code=sm_${JITPROBE_TEST_ARCH})
set(foreign -gencode arch=compute_${foreign_arch},code=sm_${foreign_arch})
set(ptx -gencode arch=compute_75,code=compute_75)
set(here "${CMAKE_CURRENT_BINARY_DIR}")

function(add_kernel_library name)
  add_nvcc_output(lib${name}.so SOURCES kernels.cu FLAGS -shared -Xcompiler -fPIC -DNAME=library ${ARGN})
endfunction()

add_kernel_library(ptx ${ptx} -DHEAVY_KERNELS=1)
add_kernel_library(other_ptx ${ptx} -DHEAVY_KERNELS=2)
add_kernel_library(foreign ${foreign})

add_nvcc_output(runtime_app.o SOURCES runtime_app.cu FLAGS -c ${native})

function(add_runtime_app name)
  add_nvcc_output(${name} SOURCES kernels.cu "${here}/runtime_app.o" FLAGS -DNAME=own -ldl ${ARGN})
endfunction()

add_runtime_app(native_app ${native})
add_runtime_app(native_and_ptx_app ${native} ${ptx} -DHEAVY_KERNELS=1)
add_runtime_app(ptx_app ${ptx} -DHEAVY_KERNELS=1)
add_runtime_app(long_ptx_app ${ptx} -DHEAVY_KERNELS=7)
add_runtime_app(relocatable_ptx_app ${ptx} -rdc=true -DHEAVY_KERNELS=1)
add_runtime_app(foreign_app ${foreign})
add_runtime_app(relocatable_foreign_app ${foreign} -rdc=true)
add_runtime_app(mixed_app ${native} -L. -Xlinker --no-as-needed -lptx -Xlinker "-rpath,$ORIGIN"
                DEPENDS libptx.so)

add_runtime_app(slow_library_app ${native} "-L$<TARGET_FILE_DIR:slow_linked>" -Xlinker --no-as-needed
                -lslow_linked -Xlinker "-rpath,$ORIGIN" DEPENDS slow_linked)

add_nvcc_output(starts SOURCES starts.cu late_kernel.cu FLAGS -g -O2 ${native})

add_nvcc_output(large_stacks SOURCES large_stacks.cu FLAGS ${native})

add_nvcc_output(kernels.ptx SOURCES kernels.cu FLAGS -ptx -arch=compute_75 -DNAME=own)
add_nvcc_output(heavy.ptx SOURCES kernels.cu FLAGS -ptx -arch=compute_75 -DNAME=own -DHEAVY_KERNELS=1)
add_nvcc_output(kernels.fatbin SOURCES kernels.cu FLAGS -fatbin ${ptx} -DNAME=own)
add_nvcc_output(kernels.cubin SOURCES kernels.cu FLAGS -cubin ${native} -DNAME=own)

# The old runtimes cannot read today's compression.
add_executable(old_runtime_app old_runtime_app.cpp)
add_library(old_kernels MODULE old_runtime_app.cpp)
foreach(name old_runtime_app old_kernels)
  add_nvcc_output(${name}.fatbin SOURCES kernels.cu
                  FLAGS -fatbin --no-compress ${ptx} -DNAME=${name} -DHEAVY_KERNELS=1)
  add_dependencies(${name} nvcc_${name}_fatbin)
  target_compile_definitions(${name} PRIVATE FATBIN="${here}/${name}.fatbin" KERNEL="${name}_kernel")
endforeach()
add_executable(old_runtime_host old_runtime_app.cpp)
add_nvcc_output(native.fatbin SOURCES kernels.cu FLAGS -fatbin --no-compress ${native} -DNAME=own)
add_dependencies(old_runtime_host nvcc_native_fatbin)
target_compile_definitions(old_runtime_host PRIVATE FATBIN="${here}/native.fatbin" KERNEL="own_kernel")

find_library(JITPROBE_DRIVER_STUB cuda HINTS "${toolkit}" REQUIRED
             PATH_SUFFIXES lib64/stubs lib/stubs "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/lib/stubs" stubs)
add_executable(driver_app driver_app.cpp)
target_include_directories(driver_app SYSTEM PRIVATE "${JITPROBE_CUDA_INCLUDE}")
target_link_libraries(driver_app PRIVATE "${JITPROBE_DRIVER_STUB}")
set_target_properties(driver_app PROPERTIES SKIP_BUILD_RPATH ON)

find_library(JITPROBE_CUSOLVER cusolver HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
if(JITPROBE_CUSOLVER)
  get_filename_component(cusolver_folder "${JITPROBE_CUSOLVER}" DIRECTORY)
  add_nvcc_output(cusolver_app SOURCES cusolver_app.cu
                  FLAGS ${native} -lcusolver -Xlinker "-rpath,${cusolver_folder}")
endif()

# The first needs no library, and is there so that the linter has a command for the file.
add_library(library_app OBJECT library_app.cpp)
target_include_directories(library_app SYSTEM PRIVATE "${JITPROBE_CUDA_INCLUDE}")
foreach(library cublas cublasLt cufft cusparse curand cudnn nccl)
  find_library(JITPROBE_LIBRARY_${library} ${library} HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
  if(JITPROBE_LIBRARY_${library})
    get_filename_component(folder "${JITPROBE_LIBRARY_${library}}" DIRECTORY)
    add_nvcc_output(${library}_app SOURCES library_app.cpp
                    FLAGS -DUSE_${library} -l${library} -Xlinker "-rpath,${folder}")
  endif()
endforeach()

# It is large and slow to link, so only scripts/gpu-test asks for it.
option(JITPROBE_TEST_STATIC_CUFFT "Build a test program that links cuFFT statically" OFF)
find_library(JITPROBE_STATIC_CUFFT cufft_static HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
if(JITPROBE_TEST_STATIC_CUFFT AND JITPROBE_STATIC_CUFFT)
  add_nvcc_output(static_cufft_app SOURCES library_app.cpp
                  FLAGS ${native} -rdc=true -DUSE_cufft -lcufft_static -lculibos)
endif()

add_subdirectory(bake)
