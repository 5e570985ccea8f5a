#include "record/sample/program_view.h"

#include "cuda/frameworks/compilers.h"
#include "cuda/frameworks/places.h"
#include "cuda/frameworks/variables.h"
#include "cuda/variables/ranks.h"
#include "os/process/proc.h"
#include "support/error.h"
#include "support/text.h"

namespace jitprobe::sample {
namespace {

bool is_rank(std::string_view entry) {
  return std::ranges::count(variable::ranks, next_field(entry, '=')) != 0;
}

// They may define secrets that no mask would know. A shell has the compiler's line as one word.
void drop_arguments_of_compiler(std::vector<std::string>& words) {
  for (size_t index = 0; index < words.size(); ++index) {
    for (std::string_view rest = words[index]; !rest.empty();) {
      std::string_view name = base_name(next_field(rest, ' '));
      if (name.ends_with('"') || name.ends_with('\'')) name.remove_suffix(1);
      if (!is_compiler(name) && !is_build_tool(name)) continue;
      words[index].resize(words[index].size() - rest.size());
      words.resize(index + 1);
      return;
    }
  }
}

}  // namespace

ProgramView::ProgramView(int pid, NativeFiles& files)
    : space(pid, files), pid_(pid), executable_(os::executable_of(pid)) {
  if (const int error = os::memory_access_error(pid)) {
    note_gap(
        format("Linux refused to let jitprobe read the memory of {} ({}), so its lines "
               "are unknown. In a container, --cap-add SYS_PTRACE allows it.",
               base_name(executable_), describe_errno(error)));
  }
}

void ProgramView::note_gap(std::string sentence) {
  has_changed_ |= gaps_.insert(std::move(sentence)).second;
}

void ProgramView::note_refused_calls() {
  note_gap(format("Linux does not show the system calls of {}, so what it waits for is unknown.",
                  base_name(executable_)));
}

void ProgramView::note_refused_perf(int error) {
  has_changed_ |= !std::exchange(lacks_perf_events_, true);
  if (python_) return;  // Its lines are known anyway.
  note_gap(
      format("Linux refused a perf event ({}), so the functions in which native code "
             "computes are unknown. It takes kernel.perf_event_paranoid of at most 2, and in "
             "a container --cap-add PERFMON.",
             describe_errno(error)));
}

void ProgramView::find_python() {
  const auto address_of = [this](std::string_view name) {
    return space.find_symbol(name, executable_, "libpython3");
  };
  const auto code_type = address_of("PyCode_Type");
  if (!code_type) return;
  // Before 3.11 there is no Py_Version, and a function that is new in each release tells it.
  PythonVersion version;
  if (const auto address = address_of("Py_Version")) {
    constexpr uint32_t final_release = 0xF0;
    const uint32_t number = os::read_value<uint32_t>(pid_, *address).value_or(0);
    if (number >> 24U != 3) return;  // It is still being mapped, or cannot be read.
    version = {static_cast<int>(number >> 16U & 0xFFU), (number & 0xF0U) == final_release};
  } else if (address_of("PyCMethod_New")) {
    version.minor = address_of("PyGC_Enable") ? 10 : 9;
  }
  python_version_ = version.minor != 0 ? format("3.{}", version.minor) : "older than 3.9";
  has_changed_ = true;
  for (const std::string_view name : variables_of_places()) place_variables_.emplace(name);
  if (const auto runtime = address_of("_PyRuntime"))
    unread_python_ = {version, {*runtime, *code_type}, os::innermost_id_of({pid_, pid_})};
}

void ProgramView::try_to_read_python() {
  if (!unread_python_) return;
  const ReadMemory read = [pid = pid_](uint64_t address, void* into, size_t size) {
    return os::read_memory(pid, address, into, size);
  };
  const auto [version, symbols, main_thread, tries] = *unread_python_;
  ++unread_python_->tries;
  if (const auto layout = find_python_layout(read, symbols, version, main_thread)) {
    python_.emplace(read, *layout, symbols);
    unread_python_.reset();
    has_changed_ = true;
  }
}

bool ProgramView::is_sampled_variable(std::string_view entry) const {
  const std::string_view name = next_field(entry, '=');
  return steers_framework_cache(name) || name == variable::no_bytecode ||
         name == variable::bytecode_folder || is_rank(name) || place_variables_.contains(name);
}

// Frameworks set some of them as they run, which /proc does not show. Nothing if the process is
// changing them at this moment, or is on its way out.
std::optional<std::vector<std::string>> ProgramView::read_variables() {
  constexpr size_t most_variables = 4096;
  constexpr size_t longest_name = 64;
  if (!environ_ && python_) environ_ = space.find_symbol("environ", executable_, "libc.so");
  std::vector<std::string> entries;
  if (!environ_) entries = os::first_environment_of(pid_);
  if (!environ_ && entries.empty()) return std::nullopt;
  const uint64_t list = environ_ ? os::read_value<uint64_t>(pid_, *environ_).value_or(0) : 0;
  for (size_t index = 0; environ_ && index < most_variables; ++index) {
    const auto entry = os::read_value<uint64_t>(pid_, list + index * 8);
    if (entry == 0U) break;
    const std::string name = os::read_memory(pid_, entry.value_or(0), longest_name);
    if (!entry || name.empty()) return std::nullopt;
    if (!is_sampled_variable(name)) continue;
    const std::string bytes = os::read_memory(pid_, *entry, 4096);
    entries.push_back(bytes.substr(0, bytes.find('\0')));
  }
  std::erase_if(entries, [this](std::string_view entry) {
    return python_version_.empty() ? !is_rank(entry) : !is_sampled_variable(entry);
  });
  std::ranges::transform(entries, entries.begin(), masked);
  return entries;
}

void ProgramView::read_command() {
  constexpr size_t most_words = 12;
  constexpr size_t longest_word = 200;
  std::vector<std::string> words = os::command_line_of(pid_);
  words.resize(std::min<size_t>(words.size(), most_words));
  // A process that renames itself blanks out the rest.
  while (!words.empty() && words.back().empty()) words.pop_back();
  drop_arguments_of_compiler(words);
  command_ = masked_command(words);
  for (std::string& word : command_) word = shortened(word, longest_word);
  has_changed_ |= !command_.empty();
}

void ProgramView::refresh(Nanos present, Nanos longest_pause) {
  using namespace std::chrono_literals;
  constexpr int eager_tries = 50;
  if (present < next_refresh_) {
    // A release without a row can be read as soon as it runs code, which is about to happen.
    if (unread_python_ && unread_python_->tries < eager_tries) try_to_read_python();
    return;
  }
  space.refresh();
  if (command_.empty()) read_command();
  if (python_version_.empty()) find_python();
  try_to_read_python();
  if (auto variables = read_variables(); variables && *variables != variables_) {
    variables_ = std::move(*variables);
    has_changed_ = true;
  }
  pause_ = std::clamp<Nanos>(pause_ * 3 / 2, 5ms, longest_pause);
  next_refresh_ = present + pause_;
}

void ProgramView::add_record(trace::SampledProcess record, PendingRecords& records) const {
  const std::vector<trace::Text> variables(variables_.begin(), variables_.end());
  const std::vector<trace::Text> command(command_.begin(), command_.end());
  std::vector<trace::Text> gaps(gaps_.begin(), gaps_.end());
  const std::string no_lines = format(
      "jitprobe cannot read the stacks of Python {}, so its lines are unknown.", python_version_);
  if (!python_version_.empty() && !python_) gaps.emplace_back(no_lines);
  record.executable = executable_;
  record.python = python_version_;
  record.variables = variables;
  record.gaps = gaps;
  record.lacks_perf_events = lacks_perf_events_;
  record.command = command;
  records.add(record);
}

}  // namespace jitprobe::sample
