# Programs that must behave under the probe as they do without it.

foreach(name slow_linked slow_loaded)
  add_library(${name} SHARED slow_constructor.cpp)
  target_compile_definitions(${name} PRIVATE NAME="${name}")
endforeach()
foreach(name slow_injection interposer own_auditor loading_constructor)
  add_library(${name} MODULE ${name}.cpp)
endforeach()

add_executable(contained contained.cpp)

function(add_tls_library name storage size alignment model)
  add_library(${name} SHARED tls_library.cpp)
  target_compile_definitions(${name} PRIVATE STORAGE=${storage} ALIGNMENT=${alignment} PUBLIC SIZE=${size})
  target_compile_options(${name} PRIVATE -ftls-model=${model})
endfunction()

function(add_tls_target name size alignment model)
  add_tls_library(${name}_library linked_storage ${size} ${alignment} ${model})
  add_executable(${name} tls_user.cpp)
  target_link_libraries(${name} PRIVATE ${name}_library)
endfunction()

add_tls_target(tls_900 900 16 initial-exec)
add_tls_target(tls_2k 2048 16 initial-exec)
add_tls_target(tls_64k 65536 16 initial-exec)
add_tls_target(tls_aligned 256 128 initial-exec)
add_tls_target(tls_extern 8192 16 global-dynamic)
target_compile_definitions(tls_extern PRIVATE DIRECT)
add_tls_library(tls_late late_storage 1400 16 initial-exec)

add_tls_target(tls_dynamic 64 16 global-dynamic)
add_tls_target(tls_dynamic_8k 8192 16 global-dynamic)
add_tls_target(tls_dynamic_aligned 256 128 global-dynamic)
add_library(tls_borrower MODULE tls_borrower.cpp)
target_compile_options(tls_borrower PRIVATE -ftls-model=initial-exec)
add_library(allocator MODULE allocator.cpp)

function(add_plain_target name)
  add_executable(${name} plain.cpp)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
endfunction()

add_plain_target(plain)
set_target_properties(plain PROPERTIES BUILD_RPATH "$ORIGIN/../fake_driver")
add_plain_target(plain_static -static -DSTATIC)

if(TARGET nvtx_headers)
  add_executable(phases phases.cpp)
  target_link_libraries(phases PRIVATE nvtx_headers)
endif()

add_executable(cancelled_wait cancelled_wait.cpp)
# Cancelling needs the unwinder that libc loads, also where the others have a static one.
target_link_libraries(cancelled_wait PRIVATE gcc_s)
add_executable(python_host python_host.cpp)
add_executable(refuse refuse.cpp)

function(add_native_activities name)
  add_executable(${name} native_activities.cpp)
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()

add_native_activities(native_debug -O0 -g)
add_native_activities(native_optimised -O2 -g)
add_native_activities(native_without_lines -O2 -g0)

add_executable(future_python future_python.cpp)
set_target_properties(future_python PROPERTIES ENABLE_EXPORTS ON)

add_executable(lone_thread lone_thread.cpp)
target_compile_options(lone_thread PRIVATE -g)
target_link_libraries(lone_thread PRIVATE gcc_s)

foreach(name inner_layer outer_layer)
  add_library(${name} SHARED layered_library.cpp)
  target_compile_options(${name} PRIVATE -O0)
endforeach()
target_compile_definitions(inner_layer PRIVATE INNER)
target_link_libraries(outer_layer PRIVATE inner_layer)

add_executable(deadlocks deadlocks.cpp)
set_target_properties(deadlocks PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(deadlocks PRIVATE pthread ${CMAKE_DL_LIBS})
add_library(deadlocking MODULE deadlocks.cpp)
target_compile_definitions(deadlocking PRIVATE AS_LIBRARY)
add_library(watching MODULE watching.cpp)
target_link_libraries(watching PRIVATE ${CMAKE_DL_LIBS})
