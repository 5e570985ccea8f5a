cmake_minimum_required(VERSION 3.22)
project(jitprobe VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Explains why a CUDA program is slow to start, and what to change")

option(JITPROBE_USE_TOOLKIT "Build the parts that need the CUDA toolkit, if it is found" ON)
option(JITPROBE_BUILD_TESTS "Build the tests and the programs that they run" OFF)
option(JITPROBE_SANITIZE "Build the unit tests and the fuzzer with ASan and UBSan; needs clang" OFF)
option(JITPROBE_UNITY_BUILD "Compile each subfolder as one unit, which is several times as fast" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers)
# Only for developers: a user's newer compiler may have warnings that ours has not.
if(JITPROBE_BUILD_TESTS OR JITPROBE_SANITIZE)
  add_compile_options(-Werror)
endif()

if(JITPROBE_SANITIZE)
  set(CMAKE_CXX_FLAGS_DEBUG -gline-tables-only)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# Including source files is what a unity build is.
set(unity_properties UNITY_BUILD ${JITPROBE_UNITY_BUILD}
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")

include(GNUInstallDirs)
include(cmake/Libraries.cmake)

# The executable finds its probes by this relative path, so an installation can be moved.
set(private_folder "${CMAKE_INSTALL_LIBDIR}/jitprobe")
file(RELATIVE_PATH bin_to_private "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/jitprobe")

include(cmake/Nvcc.cmake)
if(WIN32)
  add_subdirectory(src)
  include(packaging/windows.cmake)
  if(JITPROBE_BUILD_TESTS)
    add_subdirectory(tests/windows)
  endif()
  return()
endif()

add_subdirectory(src)
add_subdirectory(examples)
add_subdirectory(packaging)
enable_testing()
if(JITPROBE_SANITIZE)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
  add_custom_target(sanitized DEPENDS unit_tests fuzz_parsers)
elseif(JITPROBE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
