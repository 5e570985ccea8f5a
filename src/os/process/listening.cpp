#include "os/process/listening.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "os/descriptor.h"
#include "os/files.h"
#include "support/text.h"

namespace jitprobe::os {
namespace {

// The fields of each line of a table in /proc.
std::vector<std::vector<std::string>> read_table(const std::string& path) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(read_small_file(path), '\n'))
    std::erase(rows.emplace_back(split(line, ' ')), "");
  return rows;
}

// Their inodes (man proc_pid_net).
std::set<std::string> listening_sockets(const std::string& folder) {
  std::set<std::string> inodes;
  for (const char* table : {"/net/tcp", "/net/tcp6"}) {
    for (const auto& row : read_table(folder + table)) {
      if (row.size() > 9 && row[3] == "0A") inodes.insert(row[9]);  // The state TCP_LISTEN.
    }
  }
  for (const auto& row : read_table(folder + "/net/unix")) {
    if (row.size() > 6 && row[3] == "00010000") inodes.insert(row[6]);  // The flag __SO_ACCEPTCON.
  }
  return inodes;
}

template <class Value>
std::vector<Value> read_memory(const std::string& folder, uint64_t address, uint64_t count) {
  const Descriptor memory(open((folder + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
  std::vector<Value> values(std::min<uint64_t>(count, 65536));
  const size_t size = values.size() * sizeof(Value);
  if (pread(memory.get(), values.data(), size, static_cast<off_t>(address)) < 0) values.clear();
  return values;
}

enum class Wait : uint8_t { other, accept, epoll, poll, select };

Wait wait_of(long system_call) {
  switch (system_call) {
    case SYS_accept:
    case SYS_accept4:
      return Wait::accept;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return Wait::poll;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      return Wait::select;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
      return Wait::epoll;
    default:
      return Wait::other;
  }
}

std::vector<int> awaited_descriptors(const std::string& folder) {
  // The call's number, and its arguments in hexadecimal; or "running".
  const std::vector<std::string> call = split(read_small_file(folder + "/syscall"), ' ');
  if (call.size() < 3) return {};
  const uint64_t first_argument = std::stoull(call[1], nullptr, 16);
  const uint64_t second_argument = std::stoull(call[2], nullptr, 16);
  std::vector<int> descriptors;
  switch (wait_of(std::stol(call[0]))) {
    case Wait::accept:
      return {static_cast<int>(first_argument)};
    case Wait::epoll:
      for (const auto& row : read_table(format("{}/fdinfo/{}", folder, first_argument))) {
        if (row.size() > 1 && row[0] == "tfd:") descriptors.push_back(std::stoi(row[1]));
      }
      break;
    case Wait::poll:
      for (const pollfd& polled : read_memory<pollfd>(folder, first_argument, second_argument))
        descriptors.push_back(polled.fd);
      break;
    case Wait::select:
      for (const fd_set& readable : read_memory<fd_set>(folder, second_argument, 1)) {
        for (int each = 0; each < std::min(static_cast<int>(first_argument), FD_SETSIZE); ++each) {
          if (FD_ISSET(each, &readable)) descriptors.push_back(each);
        }
      }
      break;
    case Wait::other:
      break;
  }
  return descriptors;
}

}  // namespace

bool is_waiting_for_clients(int pid) {
  const std::string folder = format("/proc/{}", pid);
  const std::vector<int> descriptors = awaited_descriptors(folder);
  if (descriptors.empty()) return false;
  const std::set<std::string> listening = listening_sockets(folder);
  return std::ranges::any_of(descriptors, [&](int descriptor) {
    struct stat status {};
    return stat(format("{}/fd/{}", folder, descriptor).c_str(), &status) == 0 &&
           S_ISSOCK(status.st_mode) && listening.contains(std::to_string(status.st_ino));
  });
}

}  // namespace jitprobe::os
