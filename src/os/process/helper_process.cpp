#include "os/process/helper_process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/clock.h"
#include "support/error.h"

namespace jitprobe::os {
namespace {

[[noreturn]] void serve(int line, const std::function<std::string(uint64_t)>& answer) {
  try {
    for (uint64_t question = 0; read(line, &question, sizeof question) == sizeof question;)
      write_all(line, answer(question) + '\0');
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

HelperProcess::HelperProcess(const std::function<std::string(uint64_t)>& answer) {
  std::array<int, 2> ends{-1, -1};
  const pid_t parent = getpid();
  const bool has_line = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  line_ = Descriptor(ends[0]);
  const Descriptor own_end(ends[1]);
  pid_ = has_line ? fork() : -1;
  if (pid_ < 0) throw Error("cannot start a helper process: " + describe_errno(errno));
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  serve(own_end.get(), answer);
}

HelperProcess::~HelperProcess() {
  dismiss();
  // A helper that is stuck in the kernel cannot be waited for.
  waitpid(pid_, nullptr, is_stuck_ ? WNOHANG : 0);
}

void HelperProcess::ask(uint64_t question) {
  send(line_.get(), &question, sizeof question, MSG_NOSIGNAL);
}

std::optional<std::string> HelperProcess::await(Nanos limit) {
  const Nanos deadline = now() + limit;
  std::string answer;
  while (!answer.ends_with('\0')) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now()).count();
    pollfd readable{line_.get(), POLLIN, 0};
    is_stuck_ = left <= 0 || poll(&readable, 1, static_cast<int>(left)) == 0;
    std::array<char, 4096> chunk{};
    const ssize_t count = is_stuck_ ? 0 : read(line_.get(), chunk.data(), chunk.size());
    if (count <= 0) return std::nullopt;
    answer.append(chunk.data(), static_cast<size_t>(count));
  }
  answer.pop_back();
  return answer;
}

void HelperProcess::dismiss() const { kill(pid_, SIGKILL); }

std::optional<std::string> run_in_helper(const std::function<std::string()>& work, Nanos limit) {
  HelperProcess helper([&work](uint64_t /*question*/) { return work(); });
  helper.ask(0);
  return helper.await(limit);
}

}  // namespace jitprobe::os
