#include "probe/loader/libc/cache_access.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <utility>

#include "os/clock.h"
#include "probe/common/image_in_use.h"
#include "probe/common/image_summary.h"
#include "probe/common/objects.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

using trace::SpanKind;

Libc<::fopen> libc_fopen;
Libc<::fclose> libc_fclose;
Libc<::fcntl> libc_fcntl;

struct CacheUse {
  std::atomic<int> thread;
  void* index;
  Nanos start;
  bool was_refused_lock;
  bool has_lock;
  SpanKind kind;
  std::array<char, PATH_MAX> entry;
};

// The loader source has no thread-local storage, which would take from the target's reserve.
std::array<CacheUse, 64> uses{};
std::atomic<int> open_uses{0};

CacheUse* use_of_this_thread() {
  if (open_uses == 0) return nullptr;
  const int thread = thread_id();
  auto* use =
      std::ranges::find_if(uses, [thread](const CacheUse& each) { return each.thread == thread; });
  return use == uses.end() ? nullptr : use;
}

void begin_use(void* index, Nanos start) {
  for (CacheUse& use : uses) {
    if (int unused = 0; !use.thread.compare_exchange_strong(unused, thread_id())) continue;
    use.index = index;
    use.start = start;
    use.was_refused_lock = use.has_lock = false;
    // A use that opens no entry is a store for which the cache had no room.
    use.kind = SpanKind::cache_store;
    use.entry[0] = '\0';
    ++open_uses;
    return;
  }
}

void emit_since_start(CacheUse& use, SpanKind kind, int result) {
  ImageSummary image;
  summarise_image_in_memory(find_image_in_use(), image);
  const Callers callers = find_callers(0);
  const Nanos end = os::now();
  emit(trace::Span{.time = std::exchange(use.start, end),
                   .thread = use.thread,
                   .kind = kind,
                   .file = use.entry.data(),
                   .image = image.file.view(),
                   .address = image.address,
                   .entries = image.entries.view(),
                   .api = callers.api,
                   .api_file = callers.api_file,
                   .asker = callers.asker,
                   .outcome = {.end = end, .result = result}});
}

FILE* fopen_wrapper(const char* path, const char* mode) {
  const Nanos start = os::now();
  FILE* file = libc_fopen.real()(path, mode);
  const std::string_view name = path == nullptr ? "" : path;
  if (CacheUse* use = use_of_this_thread()) {
    const std::string_view kept = first(name, use->entry.size() - 1);
    *std::copy(kept.begin(), kept.end(), use->entry.begin()) = '\0';
    if (mode[0] == 'r') use->kind = file == nullptr ? SpanKind::cache_miss : SpanKind::cache_load;
  } else if (file != nullptr && name.ends_with("/index") && contains(mode, "+")) {
    begin_use(file, start);
  }
  return file;
}

int fcntl_wrapper(int descriptor, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const int result = libc_fcntl.real()(descriptor, command, argument);
  CacheUse* use = command == F_SETLK ? use_of_this_thread() : nullptr;
  if (use == nullptr || use->has_lock) return result;
  use->has_lock = result == 0;
  use->was_refused_lock |= result != 0;
  if (use->has_lock && use->was_refused_lock) emit_since_start(*use, SpanKind::cache_wait, 0);
  return result;
}

int fclose_wrapper(FILE* file) {
  CacheUse* use = use_of_this_thread();
  const int result = libc_fclose.real()(file);
  if (use == nullptr || use->index != file) return result;
  if (use->was_refused_lock && !use->has_lock) {
    emit_since_start(*use, SpanKind::cache_wait, EAGAIN);
  } else {
    emit_since_start(*use, use->kind, 0);
  }
  --open_uses;
  use->thread = 0;
  return result;
}

}  // namespace

uintptr_t wrap_cache_access(std::string_view symbol, uintptr_t function) {
  if (symbol == "fopen" || symbol == "fopen64") return libc_fopen.wrap(function, fopen_wrapper);
  if (symbol == "fclose") return libc_fclose.wrap(function, fclose_wrapper);
  if (symbol == "fcntl" || symbol == "fcntl64") return libc_fcntl.wrap(function, fcntl_wrapper);
  return function;
}

}  // namespace jitprobe::probe
