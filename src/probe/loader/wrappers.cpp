// One name has several signatures over the driver's versions, and cuGetProcAddress hands out any
// of them. All take integers and pointers only, eleven at most, so one wrapper that forwards
// eleven words serves them all. Each distinct function gets its own copy.
#include "probe/loader/wrappers.h"

#include <unistd.h>

#include <atomic>
#include <tuple>
#include <utility>

#include "probe/common/calls.h"
#include "probe/common/setting.h"
#include "probe/loader/cupti_standby.h"
#include "probe/loader/gpu_use.h"
#include "probe/loader/python_imports.h"

namespace jitprobe::probe {
namespace {

using Word = uintptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
using Arguments = std::array<Word, 11>;

struct Slot {
  std::atomic<Word> function;
  std::atomic<const WatchedCall*> call;
};
constexpr size_t slot_count = 192;
std::array<Slot, slot_count> slots{};

// Not recorded: it is wrapped so that what it hands out can be.
constexpr WatchedCall get_proc_address{"cuGetProcAddress", {}};

Word forward(const Slot& slot, const Arguments& arguments) {
  return std::apply(reinterpret_cast<Function>(slot.function.load(std::memory_order_relaxed)),
                    arguments);
}

bool is_first_in_process(std::atomic<int>& last_pid) {
  const int pid = getpid();
  return last_pid.exchange(pid) != pid;
}

[[gnu::noinline]] Word record_and_forward(const Slot& slot, const Arguments& arguments,
                                          Word caller) {
  const WatchedCall& call = *slot.call;
  if (&call == &get_proc_address) {
    const Word result = forward(slot, arguments);
    auto* found = reinterpret_cast<Word*>(arguments[1]);
    if (static_cast<int>(result) == 0 && found != nullptr && *found != 0) {
      *found = wrap_if_watched(reinterpret_cast<const char*>(arguments[0]), *found);
    }
    return result;
  }

  static std::atomic<int> pid_with_setting{0};
  static std::atomic<int> pid_with_devices{0};
  static std::atomic<int> pid_with_compiler_setting{0};
  const bool is_init = call.activity == trace::Activity::driver_init;
  if (is_init && is_first_in_process(pid_with_setting)) {
    emit_setting(module_being_imported());
    note_wrapped_init();
  }
  if (call.activity == trace::Activity::runtime_compile &&
      is_first_in_process(pid_with_compiler_setting))
    emit_compiler_setting();
  const bool makes_context =
      call.activity == trace::Activity::context && will_make_context(call, arguments.data());
  CallInFlight flight{.call = &call, .arguments = arguments.data(), .caller = caller};
  enter_call(flight);
  const Word result = forward(slot, arguments);
  int gpu = 0;
  if (static_cast<int>(result) == 0 && makes_context)
    gpu = note_new_context(call, arguments.data());
  if (static_cast<int>(result) == 0 && call.activity == trace::Activity::launch)
    gpu = note_launch();
  leave_call(flight, static_cast<int>(result), gpu);
  if (is_init && static_cast<int>(result) == 0 && is_first_in_process(pid_with_devices)) {
    emit_devices();
  }
  return result;
}

template <size_t index>
[[gnu::noinline]] Word recording_wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g,
                                         Word h, Word i, Word j, Word k) {
  return record_and_forward(slots[index], {a, b, c, d, e, f, g, h, i, j, k},
                            reinterpret_cast<Word>(__builtin_return_address(0)));
}

// Apart from the above, so that a repeated launch costs a look-up and a jump, and copies nothing.
template <size_t index>
Word wrapper(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j,
             Word k) {
  const Slot& slot = slots[index];
  const WatchedCall& call = *slot.call.load(std::memory_order_relaxed);
  const bool repeated = call.activity == trace::Activity::launch &&
                        launched_kernels.get(call.input_argument == 0 ? a : b) != 0 &&
                        !an_extra_context_is_unused.load(std::memory_order_relaxed);
  const Function next =
      repeated ? reinterpret_cast<Function>(slot.function.load(std::memory_order_relaxed))
               : recording_wrapper<index>;
  return next(a, b, c, d, e, f, g, h, i, j, k);
}

constexpr auto wrappers = []<size_t... index>(std::index_sequence<index...>) {
  return std::array<Function, slot_count>{&wrapper<index>...};
}
(std::make_index_sequence<slot_count>());

}  // namespace

uintptr_t wrap_if_watched(std::string_view symbol, uintptr_t function) {
  const WatchedCall* call =
      symbol.starts_with(get_proc_address.name) ? &get_proc_address : find_watched_call(symbol);
  if (call == nullptr) return function;
  for (size_t index = 0; index < slot_count; ++index) {
    const auto wrapped = reinterpret_cast<Word>(wrappers[index]);
    if (function == wrapped) return function;
    Word taken_by = 0;
    if (slots[index].function.compare_exchange_strong(taken_by, function)) slots[index].call = call;
    // An address may come back as another function after its library was unloaded.
    if (slots[index].function == function && slots[index].call == call) return wrapped;
  }
  return function;
}

}  // namespace jitprobe::probe
