// Runs a command as a container's seccomp profile would: refuse perf|memory COMMAND...
// With "memory", both perf events and reads of another process's memory fail.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>

int main(int /*argc*/, char** argv) {
  const uint32_t second =
      std::string_view(argv[1]) == "memory" ? SYS_process_vm_readv : SYS_perf_event_open;
  auto steps = std::to_array<sock_filter>({
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ, 2, 0, SYS_perf_event_open},
      {BPF_JMP | BPF_JEQ, 1, 0, second},
      {BPF_RET, 0, 0, SECCOMP_RET_ALLOW},
      {BPF_RET, 0, 0, SECCOMP_RET_ERRNO | EPERM},
  });
  const sock_fprog program{steps.size(), steps.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
    return 126;
  execvp(argv[2], argv + 2);
  return 127;
}
