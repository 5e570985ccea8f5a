#pragma once

#include <unwind.h>

#include <cstdint>

#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
#include <dlfcn.h>
#endif

namespace jitprobe::probe {

struct Frame {
  uintptr_t address;  // Within the call instruction, or the one that a signal came at.
  uintptr_t stack;    // Lower in a frame that is further in.
};

// Calls `visit` for the frames of this thread, from the innermost on, while it returns true.
template <class Visit>
void walk_stack(Visit visit) {
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 235
  // The unwinder aborts if it cannot find its own frame, as before the loader has set up.
  dl_find_object own;
  if (_dl_find_object(reinterpret_cast<void*>(&walk_stack<Visit>), &own) != 0) return;
#endif
  struct Walk {
    Visit& visit;
    int frames_left;
  } walk{visit, 256};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& state = *static_cast<Walk*>(data);
        int is_interrupted = 0;
        const uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
        const bool goes_on =
            state.frames_left-- > 0 &&
            state.visit(Frame{address - (is_interrupted != 0 ? 0 : 1), _Unwind_GetCFA(frame)});
        return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
}

}  // namespace jitprobe::probe
