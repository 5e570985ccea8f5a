// All watched calls take integers and pointers only, so a wrapper passes each argument on as a
// word. The first six travel in registers, where a word too many does no harm. The rest lie in the
// caller's frame, beside its locals, so a wrapper takes exactly as many as its call has.
//
// cuGetProcAddress hands out several functions for one name, so each function gets its own wrapper.
#include "probe/loader/wrappers.h"

#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <tuple>
#include <utility>

#include "os/clock.h"
#include "probe/common/calls.h"
#include "probe/common/debug_log.h"
#include "probe/common/gpu_use.h"
#include "probe/common/setting.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/loader/failed_calls.h"
#include "probe/loader/python/imports.h"
#include "probe/loader/timed_calls.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

using trace::SpanKind;
using Word = uintptr_t;

constexpr size_t register_words = 6;

struct Slot {
  std::atomic<Word> function;
  std::atomic<const WatchedCall*> call;
};

// A call that has come in, and how to pass it on.
struct Invocation {
  const Slot& slot;
  const Word* arguments;
  Word caller;
  Word (*forward)(Word function, const Word* arguments);

  Word run() const { return forward(slot.function.load(std::memory_order_relaxed), arguments); }
};

bool is_first_in_process(std::atomic<int>& last_pid) {
  const int pid = getpid();
  return last_pid.exchange(pid) != pid;
}

Word wrap(const WatchedCall& call, Word function);

Word leave_alone(const WatchedCall& call, Word function) {
  debug_log({"leaves a version of ", call.name, " alone, since its signature is unknown"});
  if (call.kind != SpanKind::checked_call && !call.timed_as) note_unknown_version(call);
  return function;
}

bool driver_has_version(std::string_view name, int version) {
  Buffer symbol;
  symbol.append(name);
  symbol.append("_v");
  append_number(symbol, version);
  return driver_symbol(symbol.view()) != nullptr;
}

// cuGetProcAddress takes a name without its version, and hands out the newest one that both the
// driver and `cuda_version` have. Where the driver has a version that the probe does not know, only
// the name under which it exports the function tells which one that is.
Word wrap_by_plain_name(std::string_view name, int cuda_version, Word function) {
  const std::span<const WatchedCall> versions = watched_versions_of(name);
  if (versions.empty()) return wrap_if_watched(name, function);  // It may name its version.
  if (driver_has_version(name, versions.back().version + 1)) {
    const LoadedObject* driver = object_holding(function);
    const std::string_view symbol = driver == nullptr ? "" : function_holding(*driver, function);
    return symbol.empty() ? leave_alone(versions.back(), function)
                          : wrap_if_watched(symbol, function);
  }
  const WatchedCall* chosen = nullptr;
  for (const WatchedCall& call : versions) {
    if (call.first_cuda_version == 0 ||
        (cuda_version >= call.first_cuda_version && driver_has_version(name, call.version)))
      chosen = &call;
  }
  return chosen == nullptr ? function : wrap(*chosen, function);
}

Word look_up_address(const Invocation& invocation) {
  const Word result = invocation.run();
  const auto cuda_version = static_cast<int>(invocation.arguments[2]);
  check_lookup(cuda_version, invocation.caller, static_cast<int>(result));
  auto* found = reinterpret_cast<Word*>(invocation.arguments[1]);
  if (static_cast<int>(result) == 0 && found != nullptr && *found != 0 && unwrap(*found) == *found)
    *found = wrap_by_plain_name(reinterpret_cast<const char*>(invocation.arguments[0]),
                                cuda_version, *found);
  return result;
}

[[gnu::noinline]] Word record_and_forward(const Invocation& invocation) {
  const WatchedCall& call = *invocation.slot.call;
  if (call.kind == SpanKind::address_lookup) return look_up_address(invocation);
  if (call.kind == SpanKind::checked_call || call.kind == SpanKind::timed_call) {
    std::optional<TimedCall> timed;
    if (call.timed_as) timed.emplace(call, invocation.arguments);
    const Word result = invocation.run();
    if (timed) timed->end(static_cast<int>(result));
    if (call.kind == SpanKind::checked_call)
      check_call(call, invocation.arguments, invocation.caller, static_cast<int>(result));
    return result;
  }
  if (call.kind == SpanKind::module_unload) {
    forget_launches();
    return invocation.run();
  }

  static std::atomic<int> pid_with_setting{0};
  static std::atomic<int> pid_with_devices{0};
  static std::atomic<int> pid_with_compiler_setting{0};
  const bool is_init = call.kind == SpanKind::driver_init;
  if (is_init && is_first_in_process(pid_with_setting)) {
    const Nanos start = os::now();
    emit_setting(module_being_imported());
    emit_own_work(start);
  }
  if (call.kind == SpanKind::runtime_compile && is_first_in_process(pid_with_compiler_setting))
    emit_compiler_setting();
  CallInFlight flight{.call = &call,
                      .first_argument = invocation.arguments[0],
                      .input = invocation.arguments[call.input_argument],
                      .device = static_cast<int>(invocation.arguments[1]),
                      .caller = invocation.caller};
  enter_call(flight);
  const Word result = invocation.run();
  leave_call(flight, static_cast<int>(result));
  if (call.kind == SpanKind::launch)
    check_launch(call, flight.input, flight.caller, static_cast<int>(result));
  if (is_init && static_cast<int>(result) == 0 && is_first_in_process(pid_with_devices)) {
    const Nanos start = os::now();
    note_driver_started();
    emit_devices();
    emit_own_work(start);
  }
  return result;
}

template <size_t>
using WordAt = Word;

template <class Positions>
struct FixedArguments;

// Wrappers for calls with one word at each of `position`.
template <size_t... position>
struct FixedArguments<std::index_sequence<position...>> {
  using Function = Word (*)(WordAt<position>...);
  static constexpr size_t count = sizeof...(position);
  static inline std::array<Slot, count == register_words ? 320 : 16> slots{};

  static Word forward(Word function, const Word* arguments) {
    return reinterpret_cast<Function>(function)(arguments[position]...);
  }

  template <size_t index>
  [[gnu::noinline]] static Word record(WordAt<position>... words) {
    const std::array arguments{words...};
    return record_and_forward({slots[index], arguments.data(),
                               reinterpret_cast<Word>(__builtin_return_address(0)), forward});
  }

  // Apart from `record`, so that a repeated launch costs a look-up and a jump.
  template <size_t index>
  static Word wrapper(WordAt<position>... words) {
    const Slot& slot = slots[index];
    const WatchedCall& call = *slot.call.load(std::memory_order_relaxed);
    const std::tuple arguments(words...);
    if (call.kind == SpanKind::launch) note_any_launch();
    const bool repeated =
        call.kind == SpanKind::launch &&
        was_launched(call.input_argument == 0 ? std::get<0>(arguments) : std::get<1>(arguments));
    const Function next =
        repeated ? reinterpret_cast<Function>(slot.function.load(std::memory_order_relaxed))
                 : record<index>;
    return next(words...);
  }
};

template <size_t count>
using Fixed = FixedArguments<std::make_index_sequence<count>>;

// Wrappers for the entry point of the JIT library, which is variadic. Nothing says how many
// arguments a call has, so more words than any needs are copied. The caller's are only read.
struct Variadic {
  using Words = std::array<Word, 12>;
  static inline std::array<Slot, 8> slots{};

  static Word forward(Word function, const Word* arguments) {
    return std::apply(reinterpret_cast<Word (*)(Word, ...)>(function),
                      *reinterpret_cast<const Words*>(arguments));
  }

  template <size_t index>
  static Word wrapper(Word first_word, ...) {
    Words arguments{first_word};
    va_list rest;
    va_start(rest, first_word);
    for (Word& word : std::span(arguments).subspan(1)) word = va_arg(rest, Word);
    va_end(rest);
    return record_and_forward({slots[index], arguments.data(),
                               reinterpret_cast<Word>(__builtin_return_address(0)), forward});
  }
};

template <class Family>
constexpr auto wrappers_of = []<size_t... index>(std::index_sequence<index...>) {
  using Wrapper = decltype(&Family::template wrapper<0>);
  return std::array<Wrapper, sizeof...(index)>{&Family::template wrapper<index>...};
}
(std::make_index_sequence<Family::slots.size()>());

template <class Family>
Word take_wrapper(const WatchedCall& call, Word function) {
  for (size_t index = 0; index < Family::slots.size(); ++index) {
    Slot& slot = Family::slots[index];
    const auto wrapper = reinterpret_cast<Word>(wrappers_of<Family>[index]);
    if (function == wrapper) return function;
    if (Word unused = 0; slot.function.compare_exchange_strong(unused, function)) {
      slot.call = &call;
      debug_log({"wraps ", call.name});
    }
    // An address may come back as another function after its library was unloaded.
    if (slot.function == function && slot.call == &call) return wrapper;
  }
  debug_log({"has no wrapper left for ", call.name});
  return function;
}

template <class... Families>
Word unwrap_among(Word address) {
  const auto look_in = [&address](const auto& wrappers, const auto& slots) {
    for (size_t index = 0; index < slots.size() && slots[index].function != 0; ++index) {
      if (address == reinterpret_cast<Word>(wrappers[index])) address = slots[index].function;
    }
  };
  (look_in(wrappers_of<Families>, Families::slots), ...);
  return address;
}

Word wrap(const WatchedCall& call, Word function) {
  if (call.kind == SpanKind::compiler_call) return take_wrapper<Variadic>(call, function);
  if (call.argument_count <= register_words) return take_wrapper<Fixed<6>>(call, function);
  if (call.argument_count == 7) return take_wrapper<Fixed<7>>(call, function);
  if (call.argument_count == 8) return take_wrapper<Fixed<8>>(call, function);
  if (call.argument_count == 9) return take_wrapper<Fixed<9>>(call, function);
  if (call.argument_count == 10) return take_wrapper<Fixed<10>>(call, function);
  if (call.argument_count == 11) return take_wrapper<Fixed<11>>(call, function);
  return leave_alone(call, function);
}

}  // namespace

uintptr_t wrap_if_watched(std::string_view symbol, uintptr_t function) {
  const FoundCall found = find_watched_call(symbol);
  if (found.call == nullptr) return function;
  return found.is_known ? wrap(*found.call, function) : leave_alone(*found.call, function);
}

uintptr_t unwrap(uintptr_t address) {
  return unwrap_among<Fixed<6>, Fixed<7>, Fixed<8>, Fixed<9>, Fixed<10>, Fixed<11>, Variadic>(
      address);
}

}  // namespace jitprobe::probe
