#include "os/process/blocking_call.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "os/files.h"
#include "os/process/memory.h"
#include "os/process/proc_folder.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe::os {
namespace {

// Which arguments of a call say what it waits for.
enum class Awaits : uint8_t { nothing, descriptor, epoll, poll, select, first_path, second_path };

struct KnownCall {
  long number;
  std::string_view name;
  Awaits awaits;
  std::optional<ThreadState> state;  // If the call alone tells it.
};

// A call that reads nothing. On a file, it is `blocked` and not `reading`.
constexpr KnownCall other_call(long number, std::string_view name, Awaits awaits) {
  return {number, name, awaits, ThreadState::blocked};
}

// Old headers lack these. Like all calls since Linux 5.1, they have one number on every processor.
constexpr long io_uring_enter_call = 426;
constexpr long faccessat2_call = 439;
constexpr long epoll_pwait2_call = 441;
constexpr long futex_waitv_call = 449;

constexpr auto known_calls = std::to_array<KnownCall>({
    {SYS_futex, "futex", Awaits::nothing, ThreadState::futex},
    {SYS_nanosleep, "nanosleep", Awaits::nothing, ThreadState::sleeping},
    {SYS_clock_nanosleep, "clock_nanosleep", Awaits::nothing, ThreadState::sleeping},
    {SYS_wait4, "wait4", Awaits::nothing, ThreadState::child},
    {SYS_waitid, "waitid", Awaits::nothing, ThreadState::child},
    {SYS_rt_sigsuspend, "sigsuspend", Awaits::nothing, ThreadState::channel},
    {SYS_rt_sigtimedwait, "sigtimedwait", Awaits::nothing, ThreadState::channel},
    {SYS_flock, "flock", Awaits::descriptor, ThreadState::lock},
    {SYS_fcntl, "fcntl", Awaits::descriptor, ThreadState::lock},
    {SYS_read, "read", Awaits::descriptor},
    {SYS_readv, "readv", Awaits::descriptor},
    {SYS_pread64, "pread", Awaits::descriptor},
    {SYS_preadv, "preadv", Awaits::descriptor},
    {SYS_preadv2, "preadv2", Awaits::descriptor},
    {SYS_getdents64, "getdents", Awaits::descriptor},
    {SYS_write, "write", Awaits::descriptor},
    {SYS_writev, "writev", Awaits::descriptor},
    {SYS_ioctl, "ioctl", Awaits::descriptor},
    {SYS_connect, "connect", Awaits::descriptor},
    {SYS_accept, "accept", Awaits::descriptor},
    {SYS_accept4, "accept", Awaits::descriptor},
    {SYS_recvfrom, "recv", Awaits::descriptor},
    {SYS_recvmsg, "recvmsg", Awaits::descriptor},
    {SYS_sendto, "send", Awaits::descriptor},
    {SYS_sendmsg, "sendmsg", Awaits::descriptor},
    {SYS_ppoll, "poll", Awaits::poll},
    {SYS_pselect6, "select", Awaits::select},
    {SYS_epoll_pwait, "epoll_wait", Awaits::epoll},
    {epoll_pwait2_call, "epoll_wait", Awaits::epoll},
    {SYS_openat, "open", Awaits::second_path, ThreadState::reading},
    {SYS_newfstatat, "stat", Awaits::second_path, ThreadState::reading},
    {SYS_statx, "stat", Awaits::second_path, ThreadState::reading},
    {SYS_faccessat, "access", Awaits::second_path, ThreadState::reading},
    {faccessat2_call, "access", Awaits::second_path, ThreadState::reading},
    {SYS_readlinkat, "readlink", Awaits::second_path, ThreadState::reading},
    {SYS_statfs, "statfs", Awaits::first_path, ThreadState::reading},
    {SYS_execve, "exec", Awaits::first_path, ThreadState::reading},
    {SYS_fstat, "stat", Awaits::descriptor},
    {SYS_readahead, "readahead", Awaits::descriptor},
    {SYS_fadvise64, "fadvise", Awaits::descriptor},
    {SYS_semtimedop, "semop", Awaits::nothing, ThreadState::futex},
    {SYS_semop, "semop", Awaits::nothing, ThreadState::futex},
    {futex_waitv_call, "futex", Awaits::nothing, ThreadState::futex},
    other_call(SYS_fsync, "fsync", Awaits::descriptor),
    other_call(SYS_fdatasync, "fdatasync", Awaits::descriptor),
    other_call(SYS_sync_file_range, "sync_file_range", Awaits::descriptor),
    other_call(SYS_syncfs, "syncfs", Awaits::descriptor),
    other_call(SYS_sync, "sync", Awaits::nothing),
    other_call(SYS_msync, "msync", Awaits::nothing),
    other_call(SYS_pwrite64, "write", Awaits::descriptor),
    other_call(SYS_pwritev, "writev", Awaits::descriptor),
    other_call(SYS_pwritev2, "writev", Awaits::descriptor),
    other_call(SYS_fallocate, "fallocate", Awaits::descriptor),
    other_call(SYS_ftruncate, "ftruncate", Awaits::descriptor),
    other_call(SYS_copy_file_range, "copy_file_range", Awaits::descriptor),
    other_call(SYS_unlinkat, "unlink", Awaits::second_path),
    other_call(SYS_renameat, "rename", Awaits::second_path),
    other_call(SYS_renameat2, "rename", Awaits::second_path),
    other_call(SYS_mkdirat, "mkdir", Awaits::second_path),
    other_call(SYS_close, "close", Awaits::nothing),
    other_call(SYS_mmap, "mmap", Awaits::nothing),
    other_call(SYS_munmap, "munmap", Awaits::nothing),
    other_call(SYS_madvise, "madvise", Awaits::nothing),
    other_call(SYS_mlock, "mlock", Awaits::nothing),
    other_call(SYS_getrandom, "getrandom", Awaits::nothing),
    other_call(SYS_io_getevents, "io_getevents", Awaits::nothing),
    other_call(io_uring_enter_call, "io_uring_enter", Awaits::nothing),
    other_call(SYS_restart_syscall, "a wait that a signal interrupted", Awaits::nothing),
    {SYS_sendfile, "sendfile", Awaits::descriptor},
#ifdef SYS_poll  // Newer architectures lack these.
    {SYS_poll, "poll", Awaits::poll},
    {SYS_select, "select", Awaits::select},
    {SYS_epoll_wait, "epoll_wait", Awaits::epoll},
    {SYS_pause, "pause", Awaits::nothing, ThreadState::channel},
    {SYS_vfork, "vfork", Awaits::nothing, ThreadState::child},
    {SYS_stat, "stat", Awaits::first_path, ThreadState::reading},
    {SYS_lstat, "stat", Awaits::first_path, ThreadState::reading},
    {SYS_open, "open", Awaits::first_path, ThreadState::reading},
    {SYS_access, "access", Awaits::first_path, ThreadState::reading},
    {SYS_readlink, "readlink", Awaits::first_path, ThreadState::reading},
    other_call(SYS_unlink, "unlink", Awaits::first_path),
    other_call(SYS_rmdir, "unlink", Awaits::first_path),
    other_call(SYS_rename, "rename", Awaits::first_path),
    other_call(SYS_mkdir, "mkdir", Awaits::first_path),
#endif
});

constexpr size_t most_descriptors = 256;

std::vector<int> polled_descriptors(int pid, Awaits awaits, uint64_t first, uint64_t second) {
  std::vector<int> descriptors;
  if (awaits == Awaits::epoll) {
    for (const auto& row : read_table(format("/proc/{}/fdinfo/{}", pid, first))) {
      if (row.size() > 1 && row[0] == "tfd:")
        descriptors.push_back(parse_number<int>(row[1]).value_or(-1));
    }
  } else if (awaits == Awaits::poll) {
    std::vector<pollfd> polled(std::min<uint64_t>(second, most_descriptors), {.fd = -1});
    read_memory(pid, first, polled.data(), polled.size() * sizeof(pollfd));
    for (const pollfd& each : polled) descriptors.push_back(each.fd);
  } else if (const auto readable = read_value<fd_set>(pid, second)) {
    for (int each = 0; each < std::min(static_cast<int>(first), FD_SETSIZE); ++each) {
      if (FD_ISSET(each, &*readable)) descriptors.push_back(each);
    }
  }
  descriptors.resize(std::min(descriptors.size(), most_descriptors));
  return descriptors;
}

std::string path_in_memory(int pid, uint64_t address) {
  const std::string bytes = read_memory(pid, address, 1024);
  return bytes.substr(0, bytes.find('\0'));
}

}  // namespace

BlockingCall BlockingCallReader::wait_on(int pid, int descriptor) {
  const std::string target = link_target(format("/proc/{}/fd/{}", pid, descriptor));
  if (std::string_view rest = target; consume(rest, "socket:[")) {
    const uint64_t inode = consume_number<uint64_t>(rest).value_or(0);
    if (!sockets_.contains(inode)) sockets_[inode] = sockets_seen_by(pid)[inode];
    const Socket& socket = sockets_[inode];
    if (socket.is_listening) return {ThreadState::serving, {}, socket.address};
    return {socket.is_internet ? ThreadState::network : ThreadState::channel, {}, socket.address};
  }
  if (target.starts_with("/dev/nvidia")) return {ThreadState::gpu, {}, target};
  if (target.starts_with("/dev/pts/") || target.starts_with("/dev/tty"))
    return {ThreadState::input, {}, target};
  if (target.starts_with('/') && !target.starts_with("/dev/"))
    return {ThreadState::reading, {}, target};
  if (descriptor == 0) return {ThreadState::input, {}, std::string(name_of_standard_input)};
  return {ThreadState::channel};
}

BlockingCall BlockingCallReader::wait_on_any(int pid, const std::vector<int>& descriptors) {
  using enum ThreadState;
  // An event loop always has a channel of its own among them.
  constexpr std::array most_telling_first{serving, network, gpu, input};
  const auto rank = [&](const BlockingCall& call) {
    return std::ranges::find(most_telling_first, call.state);
  };
  BlockingCall best{channel};
  for (const int descriptor : descriptors) {
    if (BlockingCall each = wait_on(pid, descriptor); rank(each) < rank(best))
      best = std::move(each);
  }
  return best;
}

std::optional<BlockingCall> BlockingCallReader::read(ThreadId id) {
  // "running", or the call's number, its six arguments, and the stack and program pointers.
  const std::vector<std::string> words = split(trimmed(read_small_file(id.file("syscall"))), ' ');
  if (!words.empty() && words[0] == "running") return BlockingCall{ThreadState::running};
  if (words.size() < 3) return std::nullopt;
  const auto word = [&words](size_t index) { return parse_hex(after(words[index], 2)); };
  const long number = parse_number<long>(words[0]).value_or(-1);
  const auto* known = std::ranges::find(known_calls, number, &KnownCall::number);

  BlockingCall call;
  if (known == known_calls.end()) {
    call = number < 0 ? BlockingCall{ThreadState::reading}
                      : BlockingCall{ThreadState::blocked, format("system call {}", number)};
  } else {
    const Awaits awaits = known->awaits;
    if (awaits == Awaits::descriptor) {
      call = wait_on(id.thread, static_cast<int>(word(1)));
    } else if (awaits == Awaits::first_path || awaits == Awaits::second_path) {
      call.object = path_in_memory(id.thread, word(awaits == Awaits::first_path ? 1 : 2));
    } else if ((awaits == Awaits::select && word(1) == 0) ||
               (awaits == Awaits::poll && word(2) == 0)) {
      call.state = ThreadState::sleeping;
    } else if (awaits != Awaits::nothing) {
      call = wait_on_any(id.thread, polled_descriptors(id.thread, awaits, word(1), word(2)));
    }
    call.state = known->state.value_or(call.state);
    const bool is_output =
        known->name.starts_with("write") || number == SYS_ioctl || number == SYS_sendfile;
    if (is_output && (call.state == ThreadState::reading || call.state == ThreadState::input))
      call.state = ThreadState::blocked;
    call.name = known->name;
    // The kernel wakes a joiner through a shared futex, whose value is the id of the thread.
    if (number == SYS_futex && (word(2) & FUTEX_PRIVATE_FLAG) == 0)
      call.joined_thread = static_cast<int>(word(3));
    const auto operation = static_cast<int>(word(2)) & FUTEX_CMD_MASK;
    if (number == SYS_futex && words.size() > 4 && word(4) == 0 &&
        (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET))
      call.endless_wait = {word(1), static_cast<uint32_t>(word(3)),
                           (word(2) & FUTEX_PRIVATE_FLAG) != 0};
  }
  call.stack_pointer = word(words.size() - 2);
  call.program_counter = word(words.size() - 1);
  return call;
}

bool is_waiting_for_clients(int pid) {
  if (!is_proc_of_own_namespace()) return false;
  const auto call = BlockingCallReader().read({pid, pid});
  return call && call->state == ThreadState::serving;
}

}  // namespace jitprobe::os
