#include "cuda/binaries/links/link_check.h"
#include "cuda/frameworks/known_failures.h"
#include "record/collect/collect.h"
#include "record/collect/failures/run_processes.h"
#include "record/sample/elf_file.h"
#include "support/installed_code.h"
#include "support/pattern.h"
#include "support/text.h"

namespace jitprobe::collect {
namespace {

struct CrashPlace {
  std::string function;
  std::string binary;
  sample::SourceLine own_line;
};

// The C and C++ libraries only carry out the abort, or the copy, that another has asked for.
bool is_runtime(std::string_view binary) {
  return is_listed(binaries::library_stem(binary), "libc libstdc++ libc++ libc++abi libgcc_s");
}

CrashPlace name_crash(const trace::Crash& crash) {
  CrashPlace found;
  for (std::string_view place : crash.places) {
    const uint64_t address = parse_number<uint64_t>(next_field(place, ' ')).value_or(0);
    const std::string binary(place);
    sample::ElfFile file(binary, sample::identity_of(os::status_of(binary.c_str())));
    if (found.binary.empty() || (is_runtime(found.binary) && !is_runtime(binary))) {
      found.binary = binary;
      found.function = file.function_at(address).name;
    }
    if (is_installed_code(binary)) continue;
    for (sample::SourceLine& line : file.lines_at(address)) {
      if (is_installed_code(line.file)) continue;
      found.own_line = std::move(line);
      return found;
    }
  }
  return found;
}

std::string_view find_known_failure(const RunProcess& process, bool is_short_of_shared_memory) {
  for (const KnownFailure& failure : known_failures()) {
    const auto is_said = [&process](std::string_view expression) {
      return Pattern(std::string(expression)).is_in_lines(process.error.messages);
    };
    if ((is_short_of_shared_memory || !failure.needs_full_shared_memory) &&
        std::ranges::any_of(failure.says, is_said) &&
        (failure.after.empty() ||
         Pattern(std::string(failure.after)).is_in_lines(process.output->text)))
      return failure.id;
  }
  return {};
}

// The source line of a failed assertion may be all that speaks of it.
bool is_about_other_things(const RunProcess& process) {
  constexpr size_t last_bytes = 400;
  static const Pattern about_gpu("CU[A-Z_]|GPU|DRIVER|DEVICE|NV|NCCL|BACKEND|ACCELERATOR|INIT");
  if (process.output == nullptr) return false;
  const std::string_view text = process.output->text;
  const std::string_view end = process.error.exception == "AssertionError"
                                   ? after(text, text.size() - std::min(text.size(), last_bytes))
                                   : "";
  return !about_gpu.is_in_lines(upper_case(format("{}{}\n", process.error.messages, end)));
}

// A program that formats its own traceback may end it with any word, which no trace may hold.
std::string_view name_of_exception(std::string_view type) {
  static const Pattern like_a_type(
      "(Error|Exception|Warning|Exit|Interrupt|Iteration)[A-Za-z_]*$|^([a-z_][a-z_0-9]*\\.)+[A-Z]["
      "A-Za-z]+$");
  return type.empty() || like_a_type.is_in_lines(format("{}\n", type)) ? type : "an exception";
}

bool blames_child(const LastError& error) {
  static const Pattern words(
      "CalledProcessError|ChildFailed|Process(Exited|Raised)Exception|BrokenProcessPool|"
      "CppCompileError|Error building extension|(exit|return|status) ?(status|code)|"
      "[Ee]xited (with|unexpectedly)|killed by signal|\\*\\*\\* .*Error [0-9]|subcommand failed|"
      "([Ww]orker|[Cc]hild|[Ee]ngine|[Ss]ubprocess).* (failed|died|terminated)");
  return words.is_in_lines(error.messages);
}

}  // namespace

void add_process_errors(trace::Recording& recording) {
  const trace::Trace& trace = recording.trace();
  const auto is_stop = [](const trace::Mark* mark) { return mark->cause != trace::Cause::until; };
  const bool was_stopped = std::ranges::any_of(trace.all<trace::Mark>(), is_stop);
  const bool is_short_of_shared_memory = !trace.all<trace::SharedMemoryRequest>().empty();
  for (const RunProcess& process : list_processes(trace)) {
    // A process may hang after an error, as when that ended only one of its threads.
    if ((!process.failure && !was_stopped) || (!process.output && !process.crash)) continue;
    const LastError& error = process.error;
    trace::ProcessError record{.time = process.output ? process.output->time : Nanos{},
                               .pid = process.pid,
                               .exception = name_of_exception(error.exception),
                               .file = error.file,
                               .line = error.line,
                               .known = find_known_failure(process, is_short_of_shared_memory),
                               .blames_child = blames_child(error),
                               .is_about_other_things = is_about_other_things(process)};
    const CrashPlace crash = process.crash ? name_crash(*process.crash) : CrashPlace();
    if (!crash.binary.empty()) {
      record.time = std::max(record.time, process.crash->time);
      record.exception = {};
      record.function = crash.function;
      record.binary = crash.binary;
      record.file = crash.own_line.file;
      record.line = crash.own_line.line;
    }
    recording.add(record);
  }
}

}  // namespace jitprobe::collect
