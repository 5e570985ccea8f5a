#include "os/process/spawn.h"

#include <sched.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "jitprobe/contract.h"
#include "os/descriptor.h"
#include "support/text.h"

namespace jitprobe::launch {
namespace {

std::vector<char*> as_c_list(const std::vector<std::string>& texts) {
  std::vector<char*> list;
  list.reserve(texts.size() + 1);
  for (const std::string& text : texts) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

template <class Value>
bool receive(const Descriptor& from, Value& value) {
  return read(from.get(), &value, sizeof value) == sizeof value;
}

template <class Value>
void send(const Descriptor& to, const Value& value) {
  write_all(to.get(), {reinterpret_cast<const char*>(&value), sizeof value});
}

// Starts a child as posix_spawn does, which is quicker than a fork. This thread waits until `body`
// has called exec or returned.
int start_sharing_memory(size_t argument_count, std::function<void()> body) {
  // For a script without a #! line, execvp copies the list of arguments to the stack.
  const size_t words = size_t{32} * 1024 + argument_count;
  const std::unique_ptr<uintptr_t, decltype(&std::free)> stack(
      static_cast<uintptr_t*>(std::malloc(words * sizeof(uintptr_t))), std::free);
  if (!stack) return -1;
  const auto enter = [](void* function) -> int {
    (*static_cast<std::function<void()>*>(function))();
    _exit(exit_code::not_found);
  };
  return clone(enter, stack.get() + words / 2 * 2, CLONE_VM | CLONE_VFORK | SIGCHLD, &body);
}

}  // namespace

Spawned spawn(const std::vector<std::string>& command, const Environment& environment,
              const std::function<void()>& prepare) {
  const std::vector<char*> arguments = as_c_list(command);
  std::vector<char*> variables = as_c_list(environment.entries());
  Pipe news = make_pipe();
  char** const own_environment = environ;
  const int pid = start_sharing_memory(command.size(), [&] {
    prepare();
    environ = variables.data();
    send(news.write_end, now());
    execvp(arguments[0], arguments.data());
    send(news.write_end, int{errno});
  });
  environ = own_environment;
  if (pid < 0) throw Error("cannot start a process: " + describe_errno(errno));
  Spawned child{pid, now()};
  news.write_end.reset();
  int error = 0;
  if (!receive(news.read_end, child.exec_time) || !receive(news.read_end, error)) return child;

  waitpid(child.pid, nullptr, 0);
  const bool absent = error == ENOENT;
  const bool was_searched = command[0].find('/') == std::string::npos;
  std::string reason = absent && was_searched ? "command not found" : describe_errno(error);
  if (absent && access(command[0].c_str(), F_OK) == 0) {
    reason = was_searched ? format("command not found; did you mean ./{}?", command[0])
                          : "its interpreter or loader is missing";
  }
  throw SpawnError(format("cannot run {}: {}", command[0], reason),
                   absent ? exit_code::not_found : exit_code::not_executable);
}

}  // namespace jitprobe::launch
