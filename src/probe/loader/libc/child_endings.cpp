#include "probe/loader/libc/child_endings.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

Libc<::wait> libc_wait;
Libc<::waitpid> libc_waitpid;
Libc<::wait3> libc_wait3;
Libc<::wait4> libc_wait4;
Libc<::waitid> libc_waitid;

void emit_if_bad(int child, int status, int signal) {
  if (status != 0 || signal != 0)
    emit(trace::ChildEnd{.time = os::now(), .child = child, .status = status, .signal = signal});
}

// `wait` takes the place for the status, which the caller may have left out.
template <class Wait>
pid_t wait_and_record(int* status, Wait wait) {
  int own_status = 0;
  int* place = status == nullptr ? &own_status : status;
  const pid_t child = wait(place);
  if (child > 0) {
    emit_if_bad(child, WIFEXITED(*place) ? WEXITSTATUS(*place) : 0,
                WIFSIGNALED(*place) ? WTERMSIG(*place) : 0);
  }
  return child;
}

pid_t wait_wrapper(int* status) { return wait_and_record(status, libc_wait.real()); }

pid_t waitpid_wrapper(pid_t pid, int* status, int options) {
  return wait_and_record(status,
                         [=](int* place) { return libc_waitpid.real()(pid, place, options); });
}

pid_t wait3_wrapper(int* status, int options, rusage* usage) {
  return wait_and_record(status,
                         [=](int* place) { return libc_wait3.real()(place, options, usage); });
}

pid_t wait4_wrapper(pid_t pid, int* status, int options, rusage* usage) {
  return wait_and_record(status,
                         [=](int* place) { return libc_wait4.real()(pid, place, options, usage); });
}

int waitid_wrapper(idtype_t kind, id_t id, siginfo_t* info, int options) {
  const int result = libc_waitid.real()(kind, id, info, options);
  if (result == 0 && info != nullptr && info->si_pid != 0) {
    const bool was_killed = info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED;
    emit_if_bad(info->si_pid, info->si_code == CLD_EXITED ? info->si_status : 0,
                was_killed ? info->si_status : 0);
  }
  return result;
}

}  // namespace

uintptr_t wrap_wait(std::string_view symbol, uintptr_t function) {
  if (symbol == "wait") return libc_wait.wrap(function, wait_wrapper);
  if (symbol == "waitpid") return libc_waitpid.wrap(function, waitpid_wrapper);
  if (symbol == "wait3") return libc_wait3.wrap(function, wait3_wrapper);
  if (symbol == "wait4") return libc_wait4.wrap(function, wait4_wrapper);
  if (symbol == "waitid") return libc_waitid.wrap(function, waitid_wrapper);
  return function;
}

}  // namespace jitprobe::probe
