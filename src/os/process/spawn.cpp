#include "os/process/spawn.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "jitprobe/contract.h"
#include "os/clock.h"
#include "os/descriptor.h"
#include "support/text.h"

namespace jitprobe::os {
namespace {

std::vector<char*> as_c_list(const std::vector<std::string>& texts) {
  std::vector<char*> list;
  list.reserve(texts.size() + 1);
  for (const std::string& text : texts) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

template <class Value>
bool receive_value(const Descriptor& from, Value& value) {
  return read(from.get(), &value, sizeof value) == sizeof value;
}

template <class Value>
void send_value(const Descriptor& to, const Value& value) {
  write_all(to.get(), {reinterpret_cast<const char*>(&value), sizeof value});
}

void prepare_child(const SpawnOptions& options) {
  if (options.input) dup2(*options.input, standard_input);
  if (options.output) dup2(*options.output, standard_output);
  if (const auto errors = options.errors ? options.errors : options.output)
    dup2(*errors, standard_error);
  if (!options.folder.empty() && chdir(options.folder.c_str()) != 0) _exit(1);
  if (options.before_exec) options.before_exec();
}

}  // namespace

Spawned spawn(const std::vector<std::string>& command, const Environment& environment,
              const SpawnOptions& options) {
  const std::vector<char*> arguments = as_c_list(command);
  std::vector<char*> variables = as_c_list(environment.entries());
  Pipe from_child = make_pipe();
  char** const own_environment = environ;
  const auto exec = [&] {
    prepare_child(options);
    environ = variables.data();
    send_value(from_child.write_end, now());
    execvp(arguments[0], arguments.data());
    send_value(from_child.write_end, int{errno});
  };
  // For a script without a #! line, execvp copies the list of arguments to the stack.
  const size_t stack_bytes = (size_t{32} * 1024 + command.size()) * sizeof(char*);
  Spawned child{options.exec_limit ? Child::fork(options.ties, exec)
                                   : Child::vfork(options.ties, stack_bytes, exec),
                now()};
  environ = own_environment;
  from_child.write_end.reset();
  int error = 0;
  if (!receive_value(from_child.read_end, child.exec_time) ||
      (options.exec_limit &&
       !wait_until_readable(std::array{from_child.read_end.get()}, *options.exec_limit)[0]) ||
      !receive_value(from_child.read_end, error))
    return child;

  child.wait(std::chrono::seconds(1));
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

std::string output_of(const std::vector<std::string>& command, const Environment& environment) {
  Pipe pipe = make_pipe();
  const Spawned child = spawn(command, environment,
                              {.output = pipe.write_end.get(), .ties = {.dies_with_parent = true}});
  pipe.write_end.reset();
  std::string output;
  while (read_into(output, pipe.read_end.get(), 4096).value_or(0) != 0) {
  }
  return output;
}

bool shares_process_group(int pid) { return getpgid(pid) == getpgrp(); }

int own_pid() { return getpid(); }

int parent_pid() { return getppid(); }

void volunteer_for_oom_kill() {
  write_all(Descriptor(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), "1000");
}

}  // namespace jitprobe::os
