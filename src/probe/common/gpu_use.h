// Tells on which GPUs contexts are made, and which kernels have run there. Only a kernel's first
// launch can load it, so the others, which are a program's hot path, are not timed.
#pragma once

#include <atomic>
#include <cstdint>

#include "probe/common/handle_table.h"
#include "probe/common/watched_calls.h"

namespace jitprobe::probe {

// For before a call: whether it is one that makes a context, rather than hands out one that exists.
bool will_make_context(const WatchedCall& call, int device);

// For after such a call, or a launch, has succeeded. Each returns trace::Outcome's `gpu`.
int note_new_context(const WatchedCall& call, int device);
int note_launch(uintptr_t kernel);

inline std::atomic<bool> sees_several_gpus{false};

// trace::Span's `current_gpu`.
int current_gpu_among_several();

// The driver reuses the handles of what was unloaded or destroyed.
void forget_launches();
void forget_launches_of(uintptr_t kernel);

bool an_extra_context_is_unused();

namespace launches {

// A kernel has been launched if the table holds the current generation for it.
inline HandleTable table;
inline std::atomic<uintptr_t> generation{1};
inline std::atomic<bool> uses_several_gpus{false};

// A library's kernel has one handle for all GPUs, and is loaded on each by itself.
uintptr_t key_on_current_gpu(uintptr_t kernel);

inline uintptr_t key_of(uintptr_t kernel) {
  return uses_several_gpus.load(std::memory_order_relaxed) ? key_on_current_gpu(kernel) : kernel;
}

}  // namespace launches

inline bool was_launched(uintptr_t kernel) {
  return launches::table.get(launches::key_of(kernel)) ==
         launches::generation.load(std::memory_order_relaxed);
}

}  // namespace jitprobe::probe
