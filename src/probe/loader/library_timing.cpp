// The loader has no hook around constructors, so each library's DT_INIT_ARRAY is pointed at a new
// list: a marker, the library's own functions, and the marker again. The loader still makes every
// call. If the probe made them, a constructor that ends in dlopen would load into the probe's
// namespace.
#include "probe/loader/library_timing.h"

#include <sys/resource.h>

#include <utility>

#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/common/symbols.h"
#include "probe/common/system.h"
#include "probe/loader/binding.h"
#include "probe/loader/library_search.h"

namespace jitprobe::probe {
namespace {

using trace::SpanKind;

struct Checkpoint {
  Nanos time{};
  Nanos cpu{};
  uint64_t bytes_read = 0;
  int thread = 0;
};

Checkpoint checkpoint() {
  constexpr uint64_t block_size = 512;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return {os::now(), os::read_clock(CLOCK_THREAD_CPUTIME_ID),
          static_cast<uint64_t>(usage.ru_inblock) * block_size, thread_id()};
}

trace::Outcome between(const Checkpoint& start, const Checkpoint& end) {
  if (start.thread != end.thread) return {.end = end.time};
  return {
      .end = end.time, .cpu = end.cpu - start.cpu, .bytes_read = end.bytes_read - start.bytes_read};
}

// With an id, the phase has only begun.
void emit_phase(SpanKind kind, const LoadedObject& object, Nanos start, int thread,
                const trace::Outcome& outcome, uint64_t id = 0) {
  trace::Span span{.time = start,
                   .thread = thread,
                   .id = id,
                   .kind = kind,
                   .file = object.path,
                   .api = object.requested_by.api,
                   .api_file = object.requested_by.api_file,
                   .asker = object.requested_by.asker,
                   .outcome = outcome};
  if (kind == SpanKind::library_map) describe_search(span);
  emit(span);
}

Checkpoint search_start;
Checkpoint last_mapped;
bool batch_is_open = false;
// The library that was asked for. The loader relocates a batch as a whole, so it is charged that.
const LoadedObject* batch_root = nullptr;

// A library whose constructors have not finished. A marker function finds it by its index here.
struct Pending {
  LoadedObject* object;
  const uintptr_t* own_functions;
  size_t own_count;
  uint64_t span_id;
  Checkpoint start;
};
constexpr size_t marker_count = 1024;
std::array<Pending, marker_count> pending{};
int running_constructors = 0;

constexpr size_t functions_before_own = 2;  // The marker, and the library's DT_INIT.

[[gnu::noinline]] void pass_marker(size_t index) {
  Pending& library = pending[index];
  const Checkpoint here = checkpoint();
  if (library.span_id != 0) {
    emit(trace::SpanEnd{.id = library.span_id, .outcome = between(library.start, here)});
    library = {};
    --running_constructors;
    return;
  }
  // Only now has relocation filled these in.
  std::copy_n(library.own_functions, library.own_count,
              library.object->init_list + functions_before_own);
  if (const LoadedObject* root = std::exchange(batch_root, nullptr)) {
    emit_phase(SpanKind::library_relocate, *root, last_mapped.time, here.thread,
               between(last_mapped, here));
  }
  ++running_constructors;
  library.start = here;
  library.span_id = next_span_id();
  emit_phase(SpanKind::library_construct, *library.object, here.time, here.thread, {},
             library.span_id);
  rebind_direct_calls();
}

template <size_t index>
void marker() {
  pass_marker(index);
}

constexpr auto markers = []<size_t... index>(std::index_sequence<index...>) {
  return std::array<void (*)(), marker_count>{&marker<index>...};
}
(std::make_index_sequence<marker_count>());

void do_nothing() {}

void bracket_constructors(LoadedObject& object) {
  ElfW(Dyn)* array = dynamic_entry(object, DT_INIT_ARRAY);
  ElfW(Dyn)* array_size = dynamic_entry(object, DT_INIT_ARRAYSZ);
  auto* slot = std::find_if(pending.begin(), pending.end(),
                            [](const Pending& library) { return library.object == nullptr; });
  if (array == nullptr || array_size == nullptr || !object.dynamic_section_is_writable ||
      slot == pending.end()) {
    return;
  }
  const size_t own_count = array_size->d_un.d_val / sizeof(uintptr_t);
  const size_t count = functions_before_own + own_count + 1;
  if (object.init_list_capacity < count) {
    void* list = allocate_forever(count * sizeof(uintptr_t));
    if (list == nullptr) return;
    object.init_list = static_cast<uintptr_t*>(list);
    object.init_list_capacity = count;
  }
  const uintptr_t base = object.base;
  *slot = {&object, reinterpret_cast<const uintptr_t*>(base + array->d_un.d_ptr), own_count, 0, {}};

  const auto nothing = reinterpret_cast<uintptr_t>(&do_nothing);
  ElfW(Dyn)* init = dynamic_entry(object, DT_INIT);
  object.init_list[0] = object.init_list[count - 1] =
      reinterpret_cast<uintptr_t>(markers[static_cast<size_t>(slot - pending.begin())]);
  object.init_list[1] =
      init == nullptr ? nothing : base + std::exchange(init->d_un.d_ptr, nothing - base);
  array->d_un.d_ptr = reinterpret_cast<uintptr_t>(object.init_list) - base;
  array_size->d_un.d_val = count * sizeof(uintptr_t);
}

}  // namespace

void note_search(const char* name, const LoadedObject* asker) {
  search_start = checkpoint();
  begin_search(name, {search_start.time, asker, batch_is_open ? batch_root : nullptr,
                      running_constructors != 0});
  if (!std::string_view(name).starts_with("libcuda.so")) return;
  emit(trace::Span{.time = search_start.time,
                   .thread = search_start.thread,
                   .kind = SpanKind::driver_search,
                   .outcome = {.end = search_start.time}});
}

void note_mapped(LoadedObject& object, bool by_dlopen, Nanos told) {
  static Callers batch_callers;
  if (!std::exchange(batch_is_open, true)) {
    batch_root = &object;
    batch_callers = by_dlopen ? find_callers(0) : Callers{};
  }
  object.requested_by = batch_callers;
  object.awaits_rebinding = true;
  last_mapped = checkpoint();
  // The kernel maps the executable and the loader, so no search precedes them.
  if (search_start.thread == 0) return;
  trace::Outcome outcome = between(search_start, last_mapped);
  outcome.overhead = last_mapped.time - told;
  emit_phase(SpanKind::library_map, object, std::exchange(search_start, {}).time,
             last_mapped.thread, outcome);
  bracket_constructors(object);
}

void note_batch_mapped() { batch_is_open = false; }

void note_unloaded(LoadedObject& object) {
  if (batch_root == &object) {
    note_failed_load(object);
    batch_root = nullptr;
  }
  for (Pending& library : pending) {
    // At exit the loader also closes a library whose constructor is still running.
    if (library.object == &object && library.span_id == 0) library = {};
  }
}

}  // namespace jitprobe::probe
