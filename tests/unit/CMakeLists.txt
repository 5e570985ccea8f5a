find_package(GTest REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sample_library[.]cpp$")
add_executable(unit_tests ${sources})
set_target_properties(unit_tests PROPERTIES ${unity_properties} UNITY_BUILD_BATCH_SIZE 16)
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE jitprobe_core GTest::gtest_main)

# The probes' own objects repeat parts of jitprobe_core, so these sources are compiled again.
set(probe_parts common/callers.cpp common/calls.cpp common/debug_log.cpp common/gpu_use.cpp
    common/image_in_use.cpp common/image_summary.cpp common/objects.cpp common/setting.cpp
    common/sink.cpp common/watched_calls.cpp common/linux/appending.cpp
    common/linux/elf_objects.cpp common/linux/symbols.cpp common/linux/system.cpp
    loader/copy_sizes.cpp loader/failed_calls.cpp loader/process_view.cpp loader/python/imports.cpp
    loader/libc/retries.cpp loader/timed_calls.cpp loader/wrappers.cpp loader/libc/written_files.cpp)
list(TRANSFORM probe_parts PREPEND "${PROJECT_SOURCE_DIR}/src/probe/")
add_library(unit_probe_parts OBJECT ${probe_parts})
set_target_properties(unit_probe_parts PROPERTIES ${unity_properties} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(unit_probe_parts PRIVATE -O0)
target_link_libraries(unit_probe_parts PRIVATE jitprobe_headers)
target_link_libraries(unit_tests PRIVATE unit_probe_parts)

# The tests know its lines and frames, so it is built alike in every build type.
add_library(unit_sample_library MODULE record/sample/sample_library.cpp)
target_compile_options(unit_sample_library PRIVATE -O0 -g -fno-sanitize=all)
target_compile_definitions(unit_tests PRIVATE SAMPLE_LIBRARY="$<TARGET_FILE:unit_sample_library>")
add_dependencies(unit_tests unit_sample_library)

add_test(NAME unit COMMAND unit_tests)
