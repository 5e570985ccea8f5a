#include "probe/loader/libc/retries.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include <bit>
#include <cerrno>

#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/loader/libc/written_files.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

// Threads share these without a lock. A clash only starts a count again.
struct RecentTry {
  std::atomic<uint32_t> hash;
  std::atomic<int> thread;
  std::atomic<uint32_t> count;
  std::atomic<uint32_t> number;     // Among all tries of the process.
  std::atomic<Nanos> time_off_cpu;  // Of its thread, less a constant.
};
std::array<RecentTry, 16> recent_tries{};
std::atomic<uint32_t> tries_so_far{0};

// It is true for the third try, and then at each doubling.
bool is_retry_to_record(std::string_view what) {
  constexpr uint32_t most_others_between = 8;
  constexpr auto relaxed = std::memory_order_relaxed;
  static std::atomic<int> recorded{0};
  const uint32_t hash = hash_of(what);
  const uint32_t number = tries_so_far.fetch_add(1, relaxed);
  RecentTry& recent = recent_tries[hash % recent_tries.size()];
  const bool is_soon = number - recent.number.exchange(number, relaxed) <= most_others_between;
  if (recent.hash.exchange(hash, relaxed) != hash || !is_soon) {
    recent.thread.store(0, relaxed);
    return false;
  }
  // The child of a vfork shares this memory and must not record. Its thread is always a new one.
  const int thread = thread_id();
  const Nanos off_cpu = os::now() - os::own_processor_time();
  const Nanos pause = off_cpu - recent.time_off_cpu.exchange(off_cpu, relaxed);
  if (recent.thread.exchange(thread, relaxed) != thread) {
    recent.count.store(0, relaxed);
    return false;
  }
  if (pause < std::chrono::milliseconds(1)) return false;
  return std::has_single_bit(++recent.count) && ++recorded <= 1024;
}

// The program may have passed a bad pointer, which the kernel then refused.
bool was_readable(const void* argument, int result) {
  if (argument == nullptr) return false;
  if (result >= 0) return true;
  const int* place = target_errno();
  const int error = place == nullptr ? EFAULT : *place;
  return error == ENOENT || error == EEXIST || error == ECONNREFUSED || error == EINPROGRESS ||
         error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH;
}

void append_address(Buffer& out, const sockaddr& address) {
  if (address.sa_family == AF_INET) {
    const auto& host = reinterpret_cast<const sockaddr_in&>(address).sin_addr;
    for (const uint8_t byte : std::bit_cast<std::array<uint8_t, 4>>(host)) {
      if (!out.view().empty()) out.append(".");
      append_number(out, byte);
    }
  } else {
    for (const uint16_t group :
         reinterpret_cast<const sockaddr_in6&>(address).sin6_addr.s6_addr16) {
      std::array<char, 4> digits{};
      out.append(out.view().empty() ? "[" : ":");
      out.append(
          {digits.data(), std::to_chars(digits.begin(), digits.end(), ntohs(group), 16).ptr});
    }
    out.append("]");
  }
  out.append(":");
  append_number(out, ntohs(reinterpret_cast<const sockaddr_in&>(address).sin_port));
}

Libc<::connect> libc_connect;

int connect_wrapper(int socket, const sockaddr* address, socklen_t size) {
  const int result = libc_connect.real()(socket, address, size);
  if (result == 0 || !was_readable(address, result) ||
      (address->sa_family != AF_INET && address->sa_family != AF_INET6))
    return result;
  Buffer text;
  append_address(text, *address);
  if (is_retry_to_record(text.view()))
    emit(trace::Retry{.time = os::now(), .thread = thread_id(), .address = text.view()});
  return result;
}

// These take at most three words, which travel in registers, as does the mode of open.
struct PathCall {
  std::string_view name;
  bool is_path_second = false;
};
constexpr auto path_calls = std::to_array<PathCall>({{"stat"},
                                                     {"stat64"},
                                                     {"lstat"},
                                                     {"lstat64"},
                                                     {"__xstat", true},
                                                     {"__xstat64", true},
                                                     {"access"},
                                                     {"mkdir"},
                                                     {"open"},
                                                     {"open64"}});
std::array<LibcFunction<int(uintptr_t, uintptr_t, uintptr_t)>, path_calls.size()> libc_path_calls;

template <size_t index>
int path_wrapper(uintptr_t first_word, uintptr_t second_word, uintptr_t third_word) {
  const int result = libc_path_calls[index].real()(first_word, second_word, third_word);
  note_path_tried(
      reinterpret_cast<const char*>(path_calls[index].is_path_second ? second_word : first_word),
      result);
  if constexpr (path_calls[index].name.starts_with("open"))
    note_opened(reinterpret_cast<const char*>(first_word), static_cast<int>(second_word), result);
  return result;
}

constexpr auto path_wrappers = []<size_t... index>(std::index_sequence<index...>) {
  return std::array{&path_wrapper<index>...};
}
(std::make_index_sequence<path_calls.size()>());

}  // namespace

void note_path_tried(const char* path, int result) {
  if (!was_readable(path, result)) return;
  const std::string_view name = path;
  if (name.starts_with("/proc/") || name.starts_with("/sys/") || !is_retry_to_record(name)) return;
  Buffer full;
  if (!name.starts_with('/')) {
    append_link_target(full, "/proc/self/cwd");
    full.append("/");
  }
  full.append(name);
  emit(trace::Retry{.time = os::now(), .thread = thread_id(), .path = full.view()});
}

uintptr_t wrap_retried_call(std::string_view symbol, uintptr_t function) {
  if (symbol == "connect") return libc_connect.wrap(function, connect_wrapper);
  const auto* call = std::ranges::find(path_calls, symbol, &PathCall::name);
  if (call == path_calls.end()) return function;
  const auto index = static_cast<size_t>(call - path_calls.begin());
  return libc_path_calls[index].wrap(function, path_wrappers[index]);
}

}  // namespace jitprobe::probe
