#include "probe/loader/compiler_process.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "cuda/frameworks/compilers.h"
#include "os/clock.h"
#include "probe/common/setting.h"
#include "probe/common/sink.h"
#include "probe/common/system.h"

namespace jitprobe::probe {
namespace {

uint64_t span_id = 0;

// The first argument that names a file. The others stay out of the trace: they may hold secrets.
std::string_view find_input(std::string_view command_line) {
  std::string_view previous = next_field(command_line, '\0');
  while (!command_line.empty()) {
    const std::string_view argument = next_field(command_line, '\0');
    const bool belongs_to_option = previous == "-o" || previous == "-MF" || previous == "-ccbin" ||
                                   previous.ends_with("-output") || previous == "--output-file";
    struct stat status {};
    if (!belongs_to_option && stat(argument.data(), &status) == 0 && S_ISREG(status.st_mode))
      return argument;
    previous = argument;
  }
  return {};
}

}  // namespace

void begin_if_compiler(Nanos start) {
  if (!is_compiler(base_name(executable_path()))) return;
  Buffer command_line;
  File("/proc/self/cmdline", O_RDONLY).read_all(command_line);
  emit_compiler_setting();
  span_id = next_span_id();
  emit(trace::Span{.time = start,
                   .thread = thread_id(),
                   .id = span_id,
                   .activity = trace::Activity::compiler_process,
                   .file = executable_path(),
                   .name = find_input(command_line.view())});
}

void end_if_compiler() {
  if (span_id != 0) emit(trace::SpanEnd{.id = span_id, .outcome = {.end = os::now()}});
}

}  // namespace jitprobe::probe
