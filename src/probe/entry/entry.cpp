// The entry point that jitprobe gives a container. It starts the agent beside itself, takes the
// probe's variables from it, and becomes the program, which so keeps its pid, even if that is 1.
//
// It needs no file of the image, not even a libc. Whatever else fails, the program runs.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <climits>

#include "jitprobe/contract.h"
#include "probe/entry/freestanding.h"
#include "trace/container_files.h"

namespace jitprobe::probe {
namespace {

namespace files = trace::container_files;

class Digits {
 public:
  explicit Digits(uint64_t number) {
    do {
      *--first_ = static_cast<char>('0' + number % 10);
    } while ((number /= 10) != 0);
  }

  const char* text() const { return first_; }

 private:
  std::array<char, 24> digits_{};
  char* first_ = &digits_.back();
};

// Whether `entry` is NAME=VALUE, with the name that `other` has before any '='.
bool has_name_of(const char* entry, const char* other) {
  for (; *other != '\0' && *other != '='; ++other) {
    if (*entry++ != *other) return false;
  }
  return *entry == '=';
}

// Closes the gaps, and returns the list's new end.
char** remove_variable(char** list, const char* name) {
  char** end = list;
  for (; *list != nullptr; ++list) {
    if (!has_name_of(*list, name)) *end++ = *list;
  }
  *end = nullptr;
  return end;
}

// The copy gives no signal when it ends, and so a plain wait() does not know of it.
long fork_unnoticed() { return raw_system_call(SYS_clone, 0); }

void await_end_of(long pid) { raw_system_call(SYS_wait4, pid, nullptr, __WALL); }

[[noreturn]] void become_agent(const char* task, const char* pid, char** environment) {
  for (const char* name : {"LD_PRELOAD", "LD_AUDIT", "LD_DEBUG"})
    remove_variable(environment, name);
  const std::array<const char*, 5> words{files::agent_program, files::agent_command, task, pid};
  raw_system_call(SYS_execve, words[0], words.data(), environment);
  exit_with(exit_code::not_found);
}

// Leaves the program's terminal, and all its descriptors but `kept`, which gets the number 3.
void step_aside(long kept) {
  raw_system_call(SYS_setsid);
  raw_system_call(SYS_dup3, kept, files::variables_descriptor, 0);
  raw_system_call(SYS_fcntl, files::variables_descriptor, F_SETFD, 0);
  const long errors = open_file(files::errors, O_RDWR | O_APPEND);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    raw_system_call(SYS_dup3, errors, standard, 0);
  constexpr int most_inherited = 1024;
  for (int other = files::variables_descriptor + 1; other < most_inherited; ++other)
    raw_system_call(SYS_close, other);
}

// Orphans go to pid 1, which would then see the agent end and might wait for it. So there this
// process stays the agent's parent, and lives as long as the container.
[[noreturn]] void hold_agent(long program, char** arguments, char** environment) {
  // A script's pgrep or pkill must not take it for the program.
  for (++arguments; *arguments != nullptr; ++arguments) {
    for (char* letter = *arguments; *letter != '\0'; ++letter) *letter = '\0';
  }
  raw_system_call(SYS_prctl, PR_SET_CHILD_SUBREAPER, program == 1);
  if (fork_unnoticed() == 0)
    become_agent("watch", Digits(static_cast<uint64_t>(program)).text(), environment);
  if (program != 1) exit_with(0);
  raw_system_call(SYS_close, files::variables_descriptor);
  while (raw_system_call(SYS_wait4, -1, nullptr, __WALL) != -ECHILD) {
  }
  while (true) raw_system_call(SYS_ppoll, nullptr, 0, nullptr, nullptr);
}

bool announce_arrival(long pid) {
  const long file = open_file(files::arrival, O_WRONLY | O_APPEND);
  const bool is_first = raw_system_call(SYS_lseek, file, 0, SEEK_END) == 0;
  if (is_first) {
    write_texts(file, {Digits(static_cast<uint64_t>(pid)).text(), " ",
                       Digits(read_raw_clock(CLOCK_MONOTONIC)).text(), "\n"});
  }
  raw_system_call(SYS_close, file);
  return is_first;
}

std::array<char, size_t{256} * 1024> changes;

// Returns how many bytes of `changes` the agent has filled; 0 unless it has said all in time.
size_t read_changes(int pipe) {
  timespec patience{10, 0};
  for (size_t size = 0; size < changes.size();) {
    pollfd readable{pipe, POLLIN, 0};
    if (raw_system_call(SYS_ppoll, &readable, 1, &patience, nullptr) != 1) break;
    const long count = raw_system_call(SYS_read, pipe, &changes[size], changes.size() - size);
    if (count <= 0) return size;
    size += static_cast<size_t>(count);
  }
  return 0;
}

size_t start_agent(char** arguments, char** environment) {
  const long pid = raw_system_call(SYS_getpid);
  std::array<int, 2> pipe{};
  if (!announce_arrival(pid) || raw_system_call(SYS_pipe2, pipe.data(), O_CLOEXEC) != 0) return 0;
  const long holder = fork_unnoticed();
  if (holder == 0) {
    step_aside(pipe[1]);
    hold_agent(pid, arguments, environment);
  }
  raw_system_call(SYS_close, pipe[1]);
  if (pid != 1 && holder > 0) await_end_of(holder);
  return read_changes(pipe[0]);
}

// Linux allows 6 MiB of variables at most, with their pointers.
std::array<char*, size_t{1024} * 1024> changed_environment;

char** apply_changes(char** environment, size_t size) {
  char** const list = changed_environment.data();
  for (char** slot = list; *environment != nullptr;) *slot++ = *environment++;
  for (char* change = changes.data(); change < &changes[size]; change += length_of(change) + 1) {
    char** end = remove_variable(list, change);
    if (!has_name_of(change, change)) continue;
    end[0] = change;
    end[1] = nullptr;
  }
  return list;
}

// 0 if it can be run, or else minus an errno.
long check_program(const char* path) {
  struct stat status;  // Setting it to zero would take a memset.
  if (const long error = raw_system_call(SYS_newfstatat, AT_FDCWD, path, &status, 0)) return error;
  return S_ISDIR(status.st_mode) || (status.st_mode & 0111U) == 0 ? -EACCES : 0;
}

std::array<char, PATH_MAX> found_path;

// Null if no folder of PATH has it.
const char* find_program(const char* name, char** environment) {
  for (const char* letter = name; *letter != '\0'; ++letter) {
    if (*letter == '/') return name;
  }
  while (*environment != nullptr && !has_name_of(*environment, "PATH")) ++environment;
  if (*environment == nullptr) return nullptr;
  const size_t length = length_of(name);
  for (const char* folder = *environment + length_of("PATH"); *folder != '\0';) {
    size_t at = 0;
    for (++folder; *folder != '\0' && *folder != ':'; ++folder) {
      if (at + 1 < found_path.size()) found_path[at++] = *folder;
    }
    if (at + length + 2 > found_path.size()) continue;
    if (at != 0) found_path[at++] = '/';
    for (size_t index = 0; index <= length; ++index) found_path[at + index] = name[index];
    if (check_program(found_path.data()) == 0) return found_path.data();
  }
  return nullptr;
}

// The statuses are those that runc and the engines give.
[[noreturn]] void become_program(char** words, char** environment) {
  const auto fail = [words](const char* reason, int status) {
    write_texts(STDERR_FILENO, {"jitprobe: the container cannot run ", words[0], ": ", reason});
    return status;
  };
  const char* path = find_program(words[0], environment);
  const long error = path == nullptr ? -ENOENT : check_program(path);
  if (error == -EACCES) exit_with(fail("permission denied\n", exit_code::not_executable));
  if (error != 0) exit_with(fail("command not found\n", exit_code::not_found));
  const long refusal = raw_system_call(SYS_execve, path, words, environment);
  exit_with(fail(refusal == -ENOENT   ? "its interpreter or loader is missing\n"
                 : refusal == -EACCES ? "permission denied\n"
                                      : "exec format error\n",
                 1));
}

void answer_if_revisited(char** environment) {
  const long file = open_file(files::revisit, O_RDONLY);
  unsigned char status = 0;
  const bool is_revisit = raw_system_call(SYS_read, file, &status, 1) == 1;
  raw_system_call(SYS_close, file);
  if (!is_revisit) return;
  const long agent = fork_unnoticed();
  if (agent == 0) {
    step_aside(STDIN_FILENO);
    become_agent("answer", nullptr, environment);
  }
  await_end_of(agent);
  exit_with(status);
}

}  // namespace

void enter(long* stack) {
  char** arguments = reinterpret_cast<char**>(stack + 1);
  char** environment = arguments + *stack + 1;
  answer_if_revisited(environment);
  const size_t size = start_agent(arguments, environment);
  if (*stack < 2) exit_with(0);
  become_program(arguments + 1, apply_changes(environment, size));
}

}  // namespace jitprobe::probe
