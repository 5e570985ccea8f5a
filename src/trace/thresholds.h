// The figures that decide a verdict, each with its reason.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "support/time.h"

namespace jitprobe::threshold {

// Where "slow" begins for the loader and the driver.

// A library of the user's own mostly loads in a few milliseconds.
inline constexpr Nanos slow_library_load = std::chrono::milliseconds(250);
// NVIDIA's and the frameworks' libraries are huge when all is well, and users cannot change them.
inline constexpr Nanos slow_third_party_load = std::chrono::seconds(2);
// A healthy cuInit takes 0.1 to 0.2 s.
inline constexpr Nanos slow_driver_init = std::chrono::seconds(1);
// The driver gives up on its cache's lock after 0.2 s.
inline constexpr Nanos slow_cache = std::chrono::milliseconds(150);
// A lazy load that compiles nothing takes milliseconds, except in NVIDIA's largest libraries.
inline constexpr Nanos stalled_load = std::chrono::milliseconds(500);
// A library's tables and constructors touch far fewer of its pages than this.
inline constexpr uint64_t cold_library_bytes = uint64_t{8} << 20U;
// The driver's cache starts to drop entries at its limit.
constexpr bool is_nearly_full(uint64_t bytes, uint64_t limit) { return bytes > limit / 10 * 9; }
// Once it has dropped some, it is still at least this full.
constexpr bool may_have_evicted(uint64_t bytes, uint64_t limit) { return bytes > limit / 2; }
// A second context on one GPU may be a library's own, beside the program's.
inline constexpr size_t too_many_contexts = 3;

// Which activities get a finding.

// Fifty samples, so that the line is certain,
inline constexpr Nanos slow_activity = std::chrono::milliseconds(500);
// and a share of the start that a user would notice.
constexpr Nanos slow_activity_in(Nanos start) { return std::max(slow_activity, start / 20); }
// Healthy ranks reach their first meeting a few tenths of a second apart.
inline constexpr Nanos slow_peer = std::chrono::seconds(1);
// Every program computes, so one function has to stand out,
constexpr Nanos slow_function_in(Nanos start) { return start / 10; }
// and within it one line, or there is nothing to point at.
constexpr Nanos hot_line_in(Nanos function) { return function / 4; }
// On any shared machine, a program queues for a core now and then.
constexpr Nanos crowded_in(Nanos start) { return start / 6; }
// Two or three compiles of one function are usual, as for training and for evaluation.
inline constexpr size_t fewest_recompiles = 4;
// A benchmark loads and times a few kernels too, but a tuner tries one after another,
inline constexpr size_t fewest_tuning_trials = 4;
// with no longer than one large compile between two.
inline constexpr Nanos longest_tuning_pause = std::chrono::seconds(10);
// The driver's own work changes its stack all the time, so one that stays this long is a wait.
inline constexpr Nanos driver_spin = std::chrono::milliseconds(500);
// A loop that only looks and waits calls no deeper than this,
inline constexpr size_t depth_of_a_spin = 4;
// and is told from work only if it lasts for some tens of samples.
inline constexpr Nanos shortest_spin = std::chrono::milliseconds(300);
// Samples catch a Python loop in its sched_yield for a twentieth of the time, and real work never.
constexpr Nanos yielding_in(Nanos loop) { return loop / 100; }
// A framework's first call traces for a few tenths of a second when all is well.
inline constexpr Nanos slow_compile = std::chrono::seconds(2);
// Reading less than this tells of a busy or stuck mount, and not of the file.
inline constexpr uint64_t slow_read_bytes = uint64_t{1} << 20U;
// A disk's rate varies by about half from one read to the next.
inline constexpr double faster_disk = 3;
// A wait that ended this close to the end of a failed start was cut off with it.
constexpr Nanos cut_off_in(Nanos start) {
  return std::max<Nanos>(std::chrono::seconds(1), start / 100);
}
// "Nothing to fix" is not said of a start that spent this long outside CUDA.
inline constexpr Nanos long_own_time = std::chrono::seconds(1);

// An engine takes a few tenths of a second to create any container, and NVIDIA's hook a few more.
inline constexpr Nanos slow_container_creation = std::chrono::seconds(2);
inline constexpr Nanos slow_container_step = std::chrono::seconds(1);

// A cost below this gets one quiet line in the text report.
inline constexpr Nanos worth_acting_on = std::chrono::milliseconds(100);
// Less than this is not worth a change to a program, and takes many runs to tell from noise.
constexpr Nanos gain_in(Nanos start) { return std::max(worth_acting_on, start / 50); }

// The shares of a start from which the text shows a finding at all, and always with its fix.
inline constexpr double share_worth_showing = 0.01;
inline constexpr double share_worth_explaining = 0.1;

// Of a shorter compile, any cure takes longer to type than it saves.
inline constexpr Nanos worth_a_cure = std::chrono::seconds(1);

// So much PTX compiles in a tenth of a second.
inline constexpr uint64_t tiny_ptx_bytes = uint64_t{64} << 10U;

// Less of a lead over other ranks is within the noise of a start.
constexpr Nanos lag_in(Nanos start) { return std::max(worth_acting_on, start / 10); }

// Where start-up ends.

// Once a kernel has run, this long without a start-up event closes start-up.
inline constexpr Nanos quiet_period = std::chrono::seconds(10);
// A program that outlives the driver's refusal by this much has carried on without the GPU.
inline constexpr Nanos going_on = std::chrono::milliseconds(50);
// Programs import and look into caches for a moment at any time, even as they exit.
inline constexpr Nanos startup_step = std::chrono::milliseconds(100);
// A loop's batches and results are mostly smaller than this, and weights larger.
inline constexpr uint64_t startup_copy_bytes = uint64_t{4} << 20U;
// Warming up repeats a call a few times, and a loop more often.
inline constexpr size_t calls_of_a_loop = 8;
// A loop on the GPU that runs for this long is the program's real work,
inline constexpr Nanos steady_loop = std::chrono::seconds(1);
// unless more than this much of starting follows it. Freeing the GPU takes longer than loading the
// odd kernel for a result.
constexpr Nanos start_after_loop(Nanos loop, bool loads_code) {
  return loop / (loads_code ? 20 : 2);
}
// A program that is stopped counts as busy if it used a tenth of a core for this long before.
inline constexpr Nanos busy_window = std::chrono::seconds(5);
// How long a server is watched after --until, to see whether it is still starting.
inline constexpr Nanos watch_after_until = std::chrono::milliseconds(200);
// How much later than the program's line, or its first good answer, --until may be noticed.
inline constexpr Nanos delay_of_until = std::chrono::milliseconds(500);
// The shortest pause after start-up that a request would feel.
inline constexpr Nanos later_stall = std::chrono::milliseconds(10);

}  // namespace jitprobe::threshold
