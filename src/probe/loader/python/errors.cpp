#include "probe/loader/python/errors.h"

#include <unistd.h>

#include "cuda/driver/errors.h"
#include "os/clock.h"
#include "probe/common/sink.h"
#include "probe/loader/failed_calls.h"
#include "probe/loader/libc/error_output.h"
#include "probe/loader/libc_function.h"

namespace jitprobe::probe {
namespace {

Libc<::write> libc_write;

ssize_t write_wrapper(int descriptor, const void* bytes, size_t size) {
  constexpr std::string_view message = "Cannot re-initialize CUDA in forked subprocess";
  constexpr size_t longest_traceback = size_t{64} * 1024;
  static std::atomic<bool> is_recorded{false};
  const ssize_t written = libc_write.real()(descriptor, bytes, size);
  // Only what the kernel took is known to be readable.
  if (descriptor == STDERR_FILENO && written > 0 && !is_on_signal_stack()) {
    recording_pid();  // A forked worker may have recorded nothing yet.
    note_error_output({{static_cast<const char*>(bytes), static_cast<size_t>(written)}});
  }
  if ((descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO) && written > 0 &&
      size <= longest_traceback && has_driver_started() &&
      contains({static_cast<const char*>(bytes), static_cast<size_t>(written)}, message) &&
      !is_recorded.exchange(true)) {
    emit(trace::FailedCall{.time = os::now(),
                           .call = trace::pytorch_refusal,
                           .result = driver_error::not_initialised});
  }
  return written;
}

}  // namespace

uintptr_t wrap_python_write(uintptr_t function) { return libc_write.wrap(function, write_wrapper); }

}  // namespace jitprobe::probe
