cmake_minimum_required(VERSION 3.22)
project(jitprobe VERSION 0.1.0 LANGUAGES CXX)

option(JITPROBE_BUILD_TESTS "Build the tests and the programs that they run" OFF)
option(JITPROBE_BUILD_FUZZERS "Build the libFuzzer targets; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
                    -Wno-missing-field-initializers)

if(JITPROBE_BUILD_FUZZERS)
  add_compile_options(-g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
endif()

include(GNUInstallDirs)
include(cmake/Nvcc.cmake)

add_subdirectory(src)
add_subdirectory(examples)
if(JITPROBE_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(JITPROBE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
