add_subdirectory(targets)
add_subdirectory(fake_driver)
if(JITPROBE_NVCC)
  add_subdirectory(gpu/programs)
endif()

find_package(GTest REQUIRED)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_compile_definitions(unit_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE jitprobe_core GTest::gtest_main)
add_test(NAME unit COMMAND unit_tests)

# Compiled in every test build, so that the fuzz targets cannot fall behind the code.
add_library(fuzz_sources OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_sources PRIVATE jitprobe_core)
