# The Windows build, which MinGW cross-compiles. It has all that needs no loader source.

set(linux_only
  ".*/linux/"
  "os/(process|terminal)/"
  "cuda/(rewrite/|driver/(toolkit|trials))"
  "record/"
  "commands/(agent|attach|bake|complete|doctor|hook_trial|man_page|repro|warm)/")
list(JOIN linux_only "|" linux_only)
set(shared_record_sources
  "record/.*/windows/"
  "record/collect/(cache_states|caches/cache_gains|found_images|image_contents|saved_trace|used_ptx)"
  "record/container/pod_history"
  "record/launch/(launcher|named_files|probe_setup|rank|spool|until)"
  "record/watch/awaited_records")
list(JOIN shared_record_sources "|" shared_record_sources)
set(record_sources ${sources})
list(FILTER record_sources INCLUDE REGEX "^(${shared_record_sources})")
list(FILTER sources EXCLUDE REGEX "^(${linux_only})")
list(APPEND sources ${record_sources})

# These describe file formats and declare no function, so this machine's copies serve.
set(format_headers "${CMAKE_CURRENT_BINARY_DIR}/formats")
file(COPY /usr/include/elf.h /usr/include/ar.h DESTINATION "${format_headers}")
# elf.h takes the names of a Linux process's auxiliary vector from there.
file(CONFIGURE OUTPUT "${format_headers}/bits/auxv.h" CONTENT "")
target_include_directories(jitprobe_headers SYSTEM INTERFACE "${format_headers}")

target_compile_definitions(jitprobe_headers INTERFACE _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOGDI)
target_compile_options(jitprobe_headers INTERFACE -Wa,-mbig-obj)
target_link_libraries(jitprobe_libraries INTERFACE iphlpapi shlwapi ws2_32)
# One file that needs only Windows' own DLLs, with the stack that Linux gives.
target_link_options(jitprobe_headers INTERFACE -static LINKER:--stack,8388608)
