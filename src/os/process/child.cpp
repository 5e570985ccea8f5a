#include "os/process/child.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <set>

#include "os/clock.h"
#include "os/process/pidfd.h"
#include "os/process/signals.h"
#include "support/error.h"

namespace jitprobe::os {
namespace {

// The pids that a Child has yet to wait for.
std::set<int>& held_pids() {
  static std::set<int> pids;
  return pids;
}

Nanos as_nanos(timeval time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

[[noreturn]] void live_as_child(ChildTies ties, int parent, const std::function<void()>& body) {
  if (ties.has_own_group) setpgid(0, 0);
  if (ties.dies_with_parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
  }
  // An exception must not unwind into the copy of the parent's stack.
  try {
    body();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

Child::Child(int pid, ChildTies ties) : pid_(pid), ties_(ties) {
  if (pid < 0) throw Error("cannot start a process: " + describe_errno(errno));
  handle_ = open_pidfd(pid);
  held_pids().insert(pid);
}

Child::Child(Child&& other) noexcept
    : pid_(other.pid_),
      ties_(other.ties_),
      owns_pid_(std::exchange(other.owns_pid_, false)),
      handle_(std::move(other.handle_)),
      exit_(other.exit_) {}

Child::~Child() {
  if (owns_pid_ && ties_.dies_with_parent) {
    kill();
    // A process that has used the GPU takes a while to give it back.
    wait(std::chrono::seconds(10));
  }
  disown();
}

Child Child::fork(ChildTies ties, const std::function<void()>& body) {
  keep_exit_statuses();
  const int parent = getpid();
  const int pid = ::fork();
  if (pid == 0) live_as_child(ties, parent, body);
  return {pid, ties};
}

Child Child::vfork(ChildTies ties, size_t stack_bytes, const std::function<void()>& body) {
  const std::unique_ptr<char, decltype(&std::free)> stack(
      static_cast<char*>(std::malloc(stack_bytes)), std::free);
  if (!stack) throw std::bad_alloc();
  keep_exit_statuses();
  std::function<void()> life = [&, parent = getpid()] { live_as_child(ties, parent, body); };
  const auto enter = [](void* function) {
    (*static_cast<std::function<void()>*>(function))();
    return 0;
  };
  return {
      clone(enter, stack.get() + stack_bytes / 16 * 16, CLONE_VM | CLONE_VFORK | SIGCHLD, &life),
      ties};
}

void Child::disown() {
  if (std::exchange(owns_pid_, false)) held_pids().erase(pid_);
  handle_.reset();
}

std::optional<ChildExit> Child::wait(Nanos limit) {
  using namespace std::chrono_literals;
  for (const Nanos deadline = now() + limit; owns_pid_;) {
    int status =
        W_EXITCODE(255, 0);  // A child that cannot be waited for must not pass for a success.
    rusage usage{};
    if (wait4(pid_, &status, WNOHANG, &usage) != 0) {
      exit_ = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
               .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
               .cpu = as_nanos(usage.ru_utime) + as_nanos(usage.ru_stime),
               .peak_memory = static_cast<uint64_t>(usage.ru_maxrss) * 1024};
      disown();
    } else if (const Nanos left = deadline - now(); left > Nanos{}) {
      wait_until_readable(std::array{handle_.get()}, handle_.is_open() ? left : 1ms);
    } else {
      break;
    }
  }
  return exit_;
}

void Child::send(int signal) const {
  if (owns_pid_ && !send_through_pidfd(handle_, signal) && errno != ESRCH) ::kill(pid_, signal);
}

void Child::kill() const {
  // A group's number stays taken for as long as its leader has not been waited for.
  siginfo_t ignored{};
  if (owns_pid_ && ties_.has_own_group &&
      waitid(P_PID, static_cast<id_t>(pid_), &ignored, WEXITED | WNOHANG | WNOWAIT) == 0)
    killpg(pid_, SIGKILL);
  send(SIGKILL);
}

void Child::abandon() {
  kill();
  disown();
}

void adopt_orphans(bool adopts) { prctl(PR_SET_CHILD_SUBREAPER, adopts ? 1 : 0); }

void reap_orphans() {
  while (true) {
    siginfo_t ended{};
    waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == 0 || held_pids().contains(ended.si_pid)) return;
    waitpid(ended.si_pid, nullptr, 0);
  }
}

}  // namespace jitprobe::os
