// The folder through which jitprobe and its parts inside a container talk to each other.
//
// jitprobe creates every file before the container starts, and afterwards uses only the descriptors
// that it holds. So nothing that the container does to the names can lead it to another file.
#pragma once

namespace jitprobe::trace::container_files {

// Where the container finds jitprobe's programs and probes, and this folder.
inline constexpr const char* programs = "/.jitprobe/bin";
inline constexpr const char* folder = "/.jitprobe/run";

inline constexpr const char* agent_program = "/.jitprobe/bin/jitprobe";
inline constexpr const char* agent_command = "record-in-container";
// On this descriptor the agent answers the entry with the program's variables: NAME=VALUE to set
// one and NAME to unset it, each with a zero byte behind it.
inline constexpr int variables_descriptor = 3;

// jitprobe writes these.
inline constexpr const char* settings = "/.jitprobe/run/settings";
inline constexpr const char* orders = "/.jitprobe/run/orders";  // With the probes' records between.
inline constexpr const char* question = "/.jitprobe/run/question";
// Its one byte is the status with which the program has ended. While it has that, a start of the
// container only answers the question, and ends with the same status.
inline constexpr const char* revisit = "/.jitprobe/run/revisit";

// The entry writes "PID TIME" and a newline here. It records only if it is the first.
inline constexpr const char* arrival = "/.jitprobe/run/arrival";

// The agent writes these, and holds a lock on the first for as long as it lives.
inline constexpr const char* sightings = "/.jitprobe/run/sightings";
inline constexpr const char* answer = "/.jitprobe/run/answer";
inline constexpr const char* errors = "/.jitprobe/run/errors";

}  // namespace jitprobe::trace::container_files
