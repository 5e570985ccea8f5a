#include "os/process/sockets.h"

#include <arpa/inet.h>

#include "os/files.h"
#include "os/process/proc_folder.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

// The table has the address as 32-bit words in hexadecimal, each in the machine's byte order.
std::string readable_address(std::string_view text) {
  const std::string_view digits = next_field(text, ':');
  in6_addr address{};
  for (size_t word = 0; word < std::min<size_t>(digits.size() / 8, 4); ++word)
    address.s6_addr32[word] = static_cast<uint32_t>(parse_hex(digits.substr(word * 8, 8)));
  const bool is_mapped = digits.size() > 8 && IN6_IS_ADDR_V4MAPPED(&address);
  const bool is_v4 = digits.size() == 8 || is_mapped;
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(is_v4 ? AF_INET : AF_INET6, &address.s6_addr32[is_mapped ? 3 : 0], host.data(),
            host.size());
  return is_v4 ? format("{}:{}", host.data(), parse_hex(text))
               : format("[{}]:{}", host.data(), parse_hex(text));
}

// A process may have a network of its own. One that /proc does not show is taken to have
// jitprobe's.
std::string tables_of(int pid) {
  const std::string own = proc_folder_of(pid) + "/net";
  return is_regular_file(own + "/unix") ? own : "/proc/self/net";
}

void add_internet_sockets(const std::string& tables, std::string_view protocol,
                          std::map<uint64_t, Socket>& sockets) {
  for (const std::string_view version : {"", "6"}) {
    for (const auto& row : read_table(format("{}/{}{}", tables, protocol, version))) {
      const auto inode = row.size() > 9 ? parse_number<uint64_t>(row[9]) : std::nullopt;
      if (!inode || *inode == 0) continue;
      const bool has_no_peer = row[2].ends_with(":0000");
      const bool is_listening = row[3] == "0A";  // The state TCP_LISTEN.
      sockets[*inode] = {true, is_listening, readable_address(row[has_no_peer ? 1 : 2])};
    }
  }
}

}  // namespace

std::map<uint64_t, Socket> sockets_seen_by(int pid) {
  std::map<uint64_t, Socket> sockets;
  const std::string tables = tables_of(pid);
  add_internet_sockets(tables, "tcp", sockets);
  add_internet_sockets(tables, "udp", sockets);
  for (const auto& row : read_table(tables + "/unix")) {
    const auto inode = row.size() > 6 ? parse_number<uint64_t>(row[6]) : std::nullopt;
    if (!inode) continue;
    const bool is_listening = row[3] == "00010000";  // The flag __SO_ACCEPTCON.
    sockets[*inode] = {false, is_listening, row.size() > 7 ? row[7] : ""};
  }
  return sockets;
}

uint64_t count_connections(int pid, uint32_t port) {
  const std::string own_end = format(":{:04X}", port);
  uint64_t count = 0;
  for (const std::string_view version : {"", "6"}) {
    for (const auto& row : read_table(format("{}/tcp{}", tables_of(pid), version))) {
      if (row.size() > 3 && row[3] == "01" && row[1].ends_with(own_end)) ++count;  // ESTABLISHED.
    }
  }
  return count;
}

bool is_port_listening(int pid, uint16_t port) {
  std::map<uint64_t, Socket> sockets;
  add_internet_sockets(tables_of(pid), "tcp", sockets);
  return std::ranges::any_of(sockets, [suffix = format(":{}", port)](const auto& entry) {
    return entry.second.is_listening && entry.second.address.ends_with(suffix);
  });
}

}  // namespace jitprobe::os
