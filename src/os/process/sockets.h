// The sockets of a process's network namespace, from the tables of man proc_pid_net.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace jitprobe::os {

struct Socket {
  bool is_internet = false;
  bool is_listening = false;
  std::string address;  // Of its peer, or its own if it listens. A local socket may have none.
};

// By inode.
std::map<uint64_t, Socket> sockets_seen_by(int pid);

// It makes no connection, which a server would notice.
bool is_port_listening(int pid, uint16_t port);

// How many TCP connections to that port of the process's machine are open.
uint64_t count_connections(int pid, uint32_t port);

}  // namespace jitprobe::os
