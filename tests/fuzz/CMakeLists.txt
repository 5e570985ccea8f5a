add_executable(fuzz_parsers parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE jitprobe_core -fsanitize=fuzzer)
