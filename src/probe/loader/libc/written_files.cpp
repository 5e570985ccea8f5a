#include "probe/loader/libc/written_files.h"

#include <fcntl.h>

#include <utility>

#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/loader/libc_function.h"
#include "support/views.h"

namespace jitprobe::probe {
namespace {

// A program that writes a data set must not use up the room before its compiler runs.
constexpr int most_written_in_folder = 256;
constexpr int most_written_in_process = 4096;

// These go by the hash of a path, and need no lock. A clash repeats a file, or lowers a limit.
std::array<std::atomic<uint32_t>, 512> recently_written{};
std::array<std::atomic<int>, 512> written_in_folder{};
std::atomic<int> written_in_process{0};

void append_folder(Buffer& out, int folder) {
  Buffer link;
  link.append(folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/");
  if (folder != AT_FDCWD) append_number(link, folder);
  append_link_target(out, link.c_str());
}

// The kernel has accepted `path`, so it can be read.
[[gnu::noinline]] void note_written(int folder, std::string_view path) {
  if (written_in_process >= most_written_in_process || path.starts_with("/proc/") ||
      (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) ||
      contains(base_name(path), ".pyc"))
    return;
  Buffer full;
  if (!path.starts_with('/')) {
    append_folder(full, folder);
    if (full.view().empty()) return;
    full.append("/");
  }
  full.append(path);
  const uint32_t hash = hash_of(full.view());
  const uint32_t folder_hash = hash_of(first(full.view(), full.view().rfind('/')));
  if (recently_written[hash % recently_written.size()].exchange(hash) == hash ||
      !take_one(written_in_folder[folder_hash % written_in_folder.size()], most_written_in_folder))
    return;
  ++written_in_process;
  if (!add_to_side_file(trace::written_files, full)) written_in_process = most_written_in_process;
}

// Each takes at most five words, which travel in registers.
struct WritingCall {
  enum class Kind : uint8_t { stream, open, always };

  std::string_view name;
  Kind kind;
  size_t path;              // The position of the argument. The mode or the flags follow it,
  bool has_folder = false;  // and a folder's descriptor may come before it.
};
constexpr auto writing_calls = std::to_array<WritingCall>({
    {"fopen", WritingCall::Kind::stream, 0},
    {"fopen64", WritingCall::Kind::stream, 0},
    {"openat", WritingCall::Kind::open, 1, true},
    {"openat64", WritingCall::Kind::open, 1, true},
    {"creat", WritingCall::Kind::always, 0},
    {"creat64", WritingCall::Kind::always, 0},
    {"rename", WritingCall::Kind::always, 1},
    {"renameat", WritingCall::Kind::always, 3, true},
    {"renameat2", WritingCall::Kind::always, 3, true},
});
std::array<LibcFunction<uintptr_t(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t)>,
           writing_calls.size()>
    libc_writing_calls;

bool has_written(WritingCall::Kind kind, uintptr_t mode, uintptr_t result) {
  if (kind == WritingCall::Kind::stream)
    return result != 0 && *reinterpret_cast<const char*>(mode) != 'r';
  return static_cast<int>(result) >= 0 &&
         (kind == WritingCall::Kind::always || (static_cast<int>(mode) & O_CREAT) != 0);
}

template <size_t index, class... Words>
uintptr_t writing_wrapper(Words... words) {
  constexpr WritingCall call = writing_calls[index];
  const std::array arguments{words...};
  const uintptr_t result = libc_writing_calls[index].real()(words...);
  if (has_written(call.kind, arguments[call.path + 1], result)) {
    int folder = AT_FDCWD;
    if constexpr (call.has_folder) folder = static_cast<int>(arguments[call.path - 1]);
    note_written(folder, reinterpret_cast<const char*>(arguments[call.path]));
  }
  return result;
}

constexpr auto writing_wrappers = []<size_t... index>(std::index_sequence<index...>) {
  return std::array{
      &writing_wrapper<index, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t>...};
}
(std::make_index_sequence<writing_calls.size()>());

}  // namespace

void note_opened(const char* path, int flags, int result) {
  if (result >= 0 && (flags & O_CREAT) != 0) note_written(AT_FDCWD, path);
}

uintptr_t wrap_writing_call(std::string_view symbol, uintptr_t function) {
  const auto* call = std::ranges::find(writing_calls, symbol, &WritingCall::name);
  if (call == writing_calls.end()) return function;
  const auto index = static_cast<size_t>(call - writing_calls.begin());
  return libc_writing_calls[index].wrap(function, writing_wrappers[index]);
}

}  // namespace jitprobe::probe
