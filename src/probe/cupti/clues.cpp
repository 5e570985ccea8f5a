#include "probe/cupti/clues.h"

#include "cuda/image/vendor.h"
#include "os/clock.h"
#include "probe/common/objects.h"
#include "probe/common/setting.h"
#include "probe/common/sink.h"
#include "probe/cupti/system.h"
#include "trace/records/clues.h"

namespace jitprobe::probe {
namespace {

using namespace std::chrono_literals;

constexpr Nanos look_period = 20ms;
constexpr Nanos busy_window = 100ms;
constexpr Nanos longest_watch = 1h;

std::atomic<bool> is_watching{false};
std::atomic<bool> has_compiler{false};
bool knows_devices = false;
Nanos watch_start{};
Nanos window_start{};
Nanos used_before_window{};

void note_busy_time(Nanos present) {
  if (has_compiler && present - window_start < busy_window) return;
  const Nanos used = os::read_clock(CLOCK_PROCESS_CPUTIME_ID);
  if (has_compiler && (used - used_before_window) * 10 >= present - window_start)
    emit(trace::Busy{.time = window_start, .end = present});
  window_start = present;
  used_before_window = used;
}

bool look_for_clues() {
  const Nanos present = os::now();
  if (!is_watching || !is_recording() || present - watch_start > longest_watch) return false;
  refresh_objects();
  note_busy_time(present);
  announce_loaded_files(present);
  if (!knows_devices) knows_devices = emit_devices();
  if (knows_devices) emit_setting_once();
  return true;
}

}  // namespace

void announce_loaded_files(Nanos time) {
  for (LoadedObject* object = newest_object(); object != nullptr; object = object->older) {
    if (!object->loaded || object->is_announced.exchange(true)) continue;
    emit(trace::LoadedFile{.file = object->path, .time = time});
    if (image::is_ptx_compiler(object->path)) has_compiler = true;
  }
}

void emit_setting_once() {
  static std::atomic<bool> is_emitted{false};
  if (!is_emitted.exchange(true)) emit_setting();
}

void start_watching_for_clues() {
  static std::atomic<bool> has_begun{false};
  if (has_loader_source() || has_begun.exchange(true)) return;
  watch_start = window_start = os::now();
  refresh_objects();
  announce_loaded_files(watch_start);
  is_watching = true;
  repeat_on_thread(look_for_clues, look_period);
}

void stop_watching_for_clues() { is_watching = false; }

}  // namespace jitprobe::probe
