#include "driver/helper_process.h"

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "support/descriptor.h"

namespace jitprobe::driver {

std::optional<std::string> run_in_helper(const std::function<std::string()>& work, Nanos limit) {
  Pipe pipe = make_pipe();
  const pid_t helper = fork();
  if (helper < 0) return std::nullopt;
  if (helper == 0) {
    try {
      write_all(pipe.write_end.get(), work() + '\0');
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  pipe.write_end.reset();

  const Nanos deadline = now() + limit;
  std::string answer;
  while (!answer.ends_with('\0')) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now()).count();
    pollfd readable{pipe.read_end.get(), POLLIN, 0};
    if (left <= 0 || poll(&readable, 1, static_cast<int>(left)) <= 0) break;
    std::array<char, 4096> chunk{};
    const ssize_t count = read(readable.fd, chunk.data(), chunk.size());
    if (count <= 0) break;
    answer.append(chunk.data(), static_cast<size_t>(count));
  }
  kill(helper, SIGKILL);
  // A helper that is stuck in the kernel cannot be waited for.
  waitpid(helper, nullptr, now() < deadline ? 0 : WNOHANG);
  if (!answer.ends_with('\0')) return std::nullopt;
  answer.pop_back();
  return answer;
}

}  // namespace jitprobe::driver
