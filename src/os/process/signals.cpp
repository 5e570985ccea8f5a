#include "os/process/signals.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "os/files.h"
#include "os/process/proc_folder.h"
#include "support/error.h"

namespace jitprobe::os {
namespace {

constexpr Nanos witness_patience = std::chrono::seconds(1);

std::atomic<bool> inherited_ignored_children{false};

sigset_t only(int signal) {
  sigset_t set{};
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

// Runs in the witness, which inherits the blocked signals. The first question is empty, and each
// other is a signal's number. The answer is empty unless the witness got that signal too.
std::string testify(const std::string& question) {
  if (question.empty()) {
    // Under jitprobe's name, pkill would signal it too, and that would look like the whole group.
    std::memset(program_invocation_name, 0, read_small_file("/proc/self/cmdline").size());
    prctl(PR_SET_NAME, "signal-witness");
    return "";
  }
  // A service manager signals a group's members one after another.
  const timespec patience{0, 20'000'000};
  const sigset_t wanted = only(std::stoi(question));
  return sigtimedwait(&wanted, nullptr, &patience) > 0 ? question : "";
}

}  // namespace

Signals::Signals() {
  // Faults must end jitprobe, and the job-control signals must stop it along with the target.
  sigset_t caught{};
  sigfillset(&caught);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) {
    sigdelset(&caught, signal);
  }
  sigprocmask(SIG_BLOCK, &caught, &inherited_mask_);
  pending_ = Descriptor(signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!pending_.is_open()) throw Error("cannot watch for signals: " + describe_errno(errno));
  try {
    witness_.emplace(testify).ask("");
    if (!witness_->await(witness_patience)) witness_.reset();
  } catch (const Error&) {
    witness_.reset();  // A limit on processes allows no witness, so `next` has to guess.
  }
}

Signals::~Signals() {
  witness_.reset();
  // What is still pending was meant for a target that is gone.
  for (signalfd_siginfo info{}; read(pending_.get(), &info, sizeof info) > 0;) {
  }
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

std::optional<CaughtSignal> Signals::next() {
  for (signalfd_siginfo info{}; read(pending_.get(), &info, sizeof info) == sizeof info;) {
    const int number = static_cast<int>(info.ssi_signo);
    if (number == SIGCHLD || static_cast<pid_t>(info.ssi_pid) == getpid()) continue;
    if (witness_) witness_->ask(std::to_string(number));
    const auto answer = witness_ ? witness_->await(witness_patience) : std::nullopt;
    if (!answer) witness_.reset();
    return CaughtSignal{number, answer ? !answer->empty() : info.ssi_code == SI_KERNEL};
  }
  return std::nullopt;
}

void Signals::restore_inherited() const {
  if (inherited_ignored_children) std::signal(SIGCHLD, SIG_IGN);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

void keep_exit_statuses() {
  struct sigaction action {};
  if (sigaction(SIGCHLD, nullptr, &action) != 0 || action.sa_handler != SIG_IGN) return;
  inherited_ignored_children = true;
  std::signal(SIGCHLD, SIG_DFL);
}

void die_by_signal(int signal) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(signal, SIG_DFL);
  const sigset_t set = only(signal);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  raise(signal);
  _exit(128 + signal);
}

void close_descriptors_except(std::initializer_list<int> kept) {
  for (const int descriptor : numbers_in("/proc/self/fd")) {
    if (std::ranges::count(kept, descriptor) == 0) close(descriptor);
  }
}

}  // namespace jitprobe::os
