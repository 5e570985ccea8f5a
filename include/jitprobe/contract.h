// The numbers that programs written against jitprobe may rely on.
#pragma once

namespace jitprobe {

// The newest trace format that this release writes and reads.
inline constexpr int trace_format_version = 3;

// The "schema" field of every JSON output. Fields may be added without a change to it.
inline constexpr int json_schema_version = 1;

namespace exit_code {
inline constexpr int success = 0;
inline constexpr int gate_tripped = 1;
inline constexpr int bad_input = 2;  // Not from `run`, where 2 may be the target's own.
inline constexpr int timed_out = 124;
inline constexpr int jitprobe_failed = 125;
inline constexpr int not_executable = 126;
inline constexpr int not_found = 127;
}  // namespace exit_code

}  // namespace jitprobe
