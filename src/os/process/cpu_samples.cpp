#include "os/process/cpu_samples.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace jitprobe::os {
namespace {

#if defined(__x86_64__)
constexpr uint64_t sampled_registers =
    1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP;
#else
constexpr uint64_t sampled_registers =
    1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC;
#endif

// One PERF_RECORD_SAMPLE with the fields that are asked for (man perf_event_open).
struct PerfSample {
  perf_event_header header;
  uint64_t abi;
  uint64_t frame_pointer;
  uint64_t stack_pointer;
  uint64_t program_counter;
  uint64_t stack_room;
  std::array<char, 8192> stack;
  uint64_t stack_size;
};

size_t page_size() { return static_cast<size_t>(getpagesize()); }

// The kernel's next sample must not reach the one that is being read.
size_t ring_size() { return std::max<size_t>(32768, page_size()); }

}  // namespace

CpuSamples::CpuSamples(int thread, Nanos period) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = static_cast<uint64_t>(period.count());
  event.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = sampled_registers;
  event.sample_stack_user = sizeof(PerfSample::stack);
  event.exclude_kernel = event.exclude_hv = 1;  // Without privilege, nothing else is allowed.
  event.write_backward = 1;                     // The head then points at the newest sample.
  event_ = Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  // A ring that is mapped for reading only is overwritten when it is full.
  void* ring = event_.is_open() ? mmap(nullptr, page_size() + ring_size(), PROT_READ, MAP_SHARED,
                                       event_.get(), 0)
                                : MAP_FAILED;
  if (ring == MAP_FAILED) {
    error_ = errno;
  } else {
    ring_ = ring;
  }
}

CpuSamples::~CpuSamples() {
  if (ring_ != nullptr) munmap(ring_, page_size() + ring_size());
}

std::optional<StackSnapshot> CpuSamples::newest() {
  if (ring_ == nullptr) return std::nullopt;
  const uint64_t head =
      __atomic_load_n(&static_cast<perf_event_mmap_page*>(ring_)->data_head, __ATOMIC_ACQUIRE);
  if (std::exchange(last_head_, head) == head) return std::nullopt;
  const char* data = static_cast<const char*>(ring_) + page_size();
  const size_t offset = head % ring_size();
  const size_t before_wrap = std::min(sizeof(PerfSample), ring_size() - offset);
  PerfSample sample{};
  std::memcpy(&sample, data + offset, before_wrap);
  std::memcpy(reinterpret_cast<char*>(&sample) + before_wrap, data, sizeof sample - before_wrap);
  if (sample.header.type != PERF_RECORD_SAMPLE || sample.header.size != sizeof sample)
    return std::nullopt;
  return StackSnapshot{
      sample.program_counter, sample.stack_pointer, sample.frame_pointer,
      std::string(sample.stack.data(), std::min<size_t>(sample.stack_size, sample.stack.size()))};
}

}  // namespace jitprobe::os
