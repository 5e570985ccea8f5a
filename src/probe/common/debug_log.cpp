#include "probe/common/debug_log.h"

#include <cerrno>

#include "cuda/variables/names.h"
#include "os/clock.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

std::array<char, 4096> log_path{};

}  // namespace

void start_debug_log(char** environment) {
  const std::string_view path = value_of(environment, variable::debug_log);
  if (path.size() < log_path.size()) std::ranges::copy(path, log_path.begin());
}

void debug_log(std::initializer_list<std::string_view> parts) {
  if (log_path[0] == '\0') return;
  const int saved_errno = errno;
  Buffer line;
  append_number(line, os::now().count());
  line.append(" ");
  append_number(line, own_pid());
  line.append(" ");
  for (const std::string_view part : parts) line.append(part);
  line.append("\n");
  append_line_to(log_path.data(), line.view());
  errno = saved_errno;
}

}  // namespace jitprobe::probe
