#include "probe/loader/libc/crashes.h"

#include <csignal>

#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/setting.h"
#include "probe/common/sink.h"
#include "probe/common/stack.h"
#include "probe/loader/libc/error_output.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

LibcFunction<void()> libc_abort;
LibcFunction<void(const char*, const char*, unsigned, const char*)> libc_assert_fail;

[[gnu::noinline]] void emit_crash(bool is_in_handler = false) {
  constexpr int most_places = 16;
  MaskedList places;
  int count = 0;
  walk_stack([&](const Frame& frame) {
    const LoadedObject* object = object_holding(frame.address);
    if (object == nullptr) return true;
    // Beyond a handler of the target's own, the stack may be what has gone wrong.
    if (object->role == LoadedObject::Role::libc && !is_in_handler) return false;
    Buffer place;
    append_number(place, frame.address - object->base);
    place.append(" ");
    place.append(object->path);
    places.add(place.view());
    return ++count < most_places;
  });
  emit(trace::Crash{.time = os::now(), .places = places.list()});
}

void abort_wrapper() {
  if (!is_on_signal_stack()) emit_crash();
  libc_abort.real()();
}

void assert_fail_wrapper(const char* condition, const char* file, unsigned line,
                         const char* function) {
  if (!is_on_signal_stack() && condition != nullptr) {
    note_error_output({"Assertion `", condition, "' failed.\n"});
    emit_crash();
  }
  libc_assert_fail.real()(condition, file, line, function);
}

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  emit_crash(true);
  // A fault comes again as the handler returns.
  if (info->si_code <= 0) static_cast<void>(raise(signal));
}

}  // namespace

void catch_crashes() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_crash;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
}

uintptr_t wrap_abort(std::string_view symbol, uintptr_t function) {
  if (symbol == "abort") return libc_abort.wrap(function, abort_wrapper);
  if (symbol == "__assert_fail") return libc_assert_fail.wrap(function, assert_fail_wrapper);
  return function;
}

}  // namespace jitprobe::probe
